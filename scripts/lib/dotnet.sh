# shellcheck shell=bash
# Finds a .NET SDK, and installs the runtimes and programs that the tests use. tests/support/dotnet.py looks in the
# same places. All checkouts of one user share the cache.

dotnet_cache=${XDG_CACHE_HOME:-$HOME/.cache}/clrwatch
microsoft_runtimes=(8.0.31 9.0.20 10.0.12 11.0.0)
powershell_version=7.6.10
diagnostic_tools_version=10.0.750501

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

# install_once NAME COMMAND...: has COMMAND fill the folder NAME of the cache, whose path is its last argument.
install_once() (
    local folder=$dotnet_cache/$1 lock
    shift
    # The marker tells a finished installation from an interrupted one.
    [[ ! -e $folder/.complete ]] || return 0
    mkdir -p "$dotnet_cache"
    exec {lock}>"$folder.lock"
    flock "$lock"
    [[ ! -e $folder/.complete ]] || return 0
    say "installing $folder"
    rm -rf "$folder"
    "$@" "$folder" >&2 {lock}>&- && touch "$folder/.complete"
)

# create_conda_prefix MAJOR PACKAGE FOLDER
create_conda_prefix() {
    micromamba create --quiet --yes --prefix "$3" --override-channels --channel conda-forge \
        "$2=$1" "dotnet-aspnetcore=$1"
}

# conda_dotnet MAJOR PACKAGE: prints the path of that version's host, installing it if need be.
conda_dotnet() {
    local name=dotnet-$1
    [[ -e $dotnet_cache/$name/.complete ]] || have micromamba || return 1
    install_once "$name" create_conda_prefix "$@" && echo "$dotnet_cache/$name/lib/dotnet/dotnet"
}

# Prints the path of a host that can build: the one on PATH, else conda-forge's.
dotnet_with_sdk() {
    if have dotnet && [[ -n $(dotnet --list-sdks) ]]; then
        command -v dotnet
    else
        conda_dotnet 8 dotnet-sdk
    fi
}

# download_packages SDK_HOST FOLDER VERSION PACKAGE...: unpacks each from the user's NuGet feed into FOLDER.
download_packages() {
    local sdk=$1 folder=$2 version=$3 IFS=';'
    shift 3
    "$sdk" restore scripts/lib/download.csproj --verbosity quiet --disable-build-servers --packages "$folder" \
        "-property:BaseIntermediateOutputPath=$folder/obj/" "-property:Names=\"$*\"" "-property:Release=$version"
}

# assemble_runtime_for PLATFORM SDK_HOST VERSION FOLDER: lays out the packs of self-contained publishing as an
# installation.
assemble_runtime_for() {
    local platform=$1 sdk=$2 version=$3 root=$4 framework
    download_packages "$sdk" "$root/packs" "$version" Microsoft.{NETCore,AspNetCore}.App.Runtime."$platform" || return
    for framework in Microsoft.{NETCore,AspNetCore}.App; do
        mkdir -p "$root/shared/$framework/$version"
        find "$root/packs/${framework,,}.runtime.$platform/$version/runtimes" -type f \
            -exec mv --target-directory "$root/shared/$framework/$version" {} + || return
    done
    rm -r "$root/packs"
    # NuGet unpacks files for their owner alone, and some tests run programs as another user.
    chmod -R a+rX "$root"
    mkdir -p "$root/host/fxr/$version"
    # The packs lack only the small program that loads libhostfxr.so, which is alike in every version.
    mv "$root/shared/Microsoft.NETCore.App/$version/libhostfxr.so" "$root/host/fxr/$version" && cp "$sdk" "$root/dotnet"
}

# assemble_runtime SDK_HOST VERSION FOLDER
assemble_runtime() {
    assemble_runtime_for "linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')" "$@"
}

# unpack_powershell SDK_HOST FOLDER
unpack_powershell() {
    local sdk=$1 folder=$2
    # A restore refuses packages that are tools.
    "$sdk" tool install PowerShell --version "$powershell_version" --tool-path "$folder"
}

# unpack_diagnostic_tools SDK_HOST FOLDER
unpack_diagnostic_tools() {
    local sdk=$1 folder=$2 tool
    for tool in dotnet-{counters,gcdump,trace}; do
        "$sdk" tool install "$tool" --version "$diagnostic_tools_version" --tool-path "$folder" || return
    done
}

# Installs Microsoft's builds of the runtimes, its diagnostic tools, and PowerShell. Without a NuGet feed, conda-forge's
# .NET 10 stands in for the runtimes.
install_test_runtimes() {
    local sdk version
    sdk=$(dotnet_with_sdk) || return 1
    for version in "${microsoft_runtimes[@]}"; do
        install_once "microsoft-$version" assemble_runtime "$sdk" "$version" ||
            say "no NuGet feed gave Microsoft's .NET $version"
    done
    if ! compgen -G "$dotnet_cache/microsoft-10.*/.complete" >/dev/null &&
        [[ $("$sdk" --list-runtimes) != *"Microsoft.NETCore.App 10."* ]]; then
        conda_dotnet 10 dotnet-runtime >/dev/null || say "no .NET 10 runtime was found"
    fi
    install_once "powershell-$powershell_version" unpack_powershell "$sdk" || say "PowerShell could not be installed"
    install_once "diagnostic-tools-$diagnostic_tools_version" unpack_diagnostic_tools "$sdk" ||
        say "dotnet-counters, dotnet-gcdump and dotnet-trace could not be installed"
}

explain_missing_dotnet() {
    say "no .NET SDK was found. Put the 'dotnet' of SDK 8 or later on PATH," \
        "or install micromamba and run this again to get conda-forge's."
}
