# shellcheck shell=bash
# Roots of other Debian releases, kept in the cache between runs. Needs root, dotnet.sh and packages.sh.

# Prints the address from which this machine's apt takes Debian.
debian_mirror() {
    # shellcheck disable=SC2016  # apt expands the field
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1 | grep . ||
        die "apt knows no Debian mirror; run apt-get update"
}

# bootstrap SUITE ARCHITECTURES PACKAGES FOLDER
bootstrap() {
    local mirror settings=(Acquire::{Check-Date,Check-Valid-Until,http::Proxy,https::Proxy})
    mirror=$(debian_mirror) || return
    # mmdebstrap's apt does not read this machine's configuration, which the mirror may depend on.
    mmdebstrap --variant=apt --skip=check/qemu "--architectures=$2" "--include=$3" \
        "--aptopt=$(apt-config dump --no-empty "${settings[@]}")" --dpkgopt=force-unsafe-io \
        "$1" "$4" "deb $mirror $1 main"
}

# debian_root SUITE ARCHITECTURES PACKAGE...: prints the path of such a root, making it if need be.
debian_root() {
    local suite=$1 architectures=$2 name
    shift 2
    name=root-$suite-$(cksum <<<"$architectures $*" | cut -d ' ' -f 1)
    # shellcheck disable=SC2154  # dotnet.sh names the cache
    install_once "$name" bootstrap "$suite" "$architectures" "$*" && echo "$dotnet_cache/$name"
}

# in_root ROOT OUTPUT COMMAND...: runs it with a network of its own, and so that nothing that it starts outlives it.
# It starts in the checkout, which is read-only like the cache, and the folder OUTPUT is its /out.
in_root() {
    unshare --mount --net --ipc --uts --pid --fork --kill-child scripts/lib/enter-root "$1" "$dotnet_cache" "${@:2}"
}
