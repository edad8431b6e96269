# shellcheck shell=bash
# Finds .NET: a dotnet on PATH, else conda-forge's. tests/support/dotnet.py looks in the same places.

dotnet_cache=${XDG_CACHE_HOME:-$HOME/.cache}/clrwatch

# conda_dotnet MAJOR PACKAGE...: prints the path of that version's host, installing it if need be.
conda_dotnet() {
    local major=$1
    shift
    local prefix=$dotnet_cache/dotnet-$major
    # The marker tells a finished installation from an interrupted one.
    if [[ ! -e $prefix/.complete ]]; then
        have micromamba || return 1
        say "installing .NET $major from conda-forge into $prefix"
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "${@/%/=$major}" >&2 || return 1
        touch "$prefix/.complete"
    fi
    echo "$prefix/lib/dotnet/dotnet"
}

# Prints the path of a host that can build. The oldest SDK is taken, since its output runs on later runtimes too.
dotnet_with_sdk() {
    if have dotnet && [[ -n $(dotnet --list-sdks) ]]; then
        command -v dotnet
    else
        conda_dotnet 8 dotnet-sdk dotnet-aspnetcore
    fi
}

# Makes the runtimes that the tests use available, as far as this machine allows.
install_test_runtimes() {
    local sdk
    sdk=$(dotnet_with_sdk) || return 1
    if [[ $("$sdk" --list-runtimes) != *"Microsoft.NETCore.App 10."* ]]; then
        conda_dotnet 10 dotnet-runtime dotnet-aspnetcore >/dev/null || say "no .NET 10 runtime was found"
    fi
}

explain_missing_dotnet() {
    say "no .NET SDK was found. Put the 'dotnet' of SDK 8 or later on PATH," \
        "or install micromamba and run this again to get conda-forge's."
}
