# shellcheck shell=bash
# shellcheck disable=SC2154 # setup.sh sets $tools
# Today's AMD tools: ROCm 7's headers and device libraries, and the newest clang.

# unpack_debian FOLDER FILE_THAT_PROVES_IT PURPOSE SUITE PACKAGE...
# Unpacks packages of another Debian suite, from the mirror that this system uses. apt gets a state of
# its own, so the system's package lists and packages stay as they are.
unpack_debian() {
    local folder=$tools/$1 proof=$2 purpose=$3 suite=$4 mirror state log package
    shift 4
    [ ! -e "$folder/$proof" ] || return 0
    # shellcheck disable=SC2016 # apt expands this
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
    if [ -z "$mirror" ]; then
        say "leaving out $purpose: it comes from Debian, and apt knows no Debian mirror here"
        return 0
    fi
    say "unpacking from Debian $suite into $folder: $*"
    mkdir -p "$tools"
    state=$(mktemp -d "$tools/apt.XXXXXX")
    mkdir -p "$state/lists/partial" "$state/cache" "$state/tree"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$state/cache"
        -o "APT::Sandbox::User=$(id -un)")
    if log=$(cd "$state" && "${apt[@]}" update 2>&1 && "${apt[@]}" download "$@" 2>&1); then
        for package in "$state"/*.deb; do
            dpkg-deb -x "$package" "$state/tree"
        done
        rm -rf "$folder"
        mv "$state/tree/usr" "$folder"
    else
        say "leaving out $purpose: apt-get failed with: $(tail -n 3 <<<"$log")"
    fi
    rm -rf "$state"
}

unpack_debian rocm7 include/hip/hip_version.h "ROCm 7" experimental \
    libamdhip64-dev libamdhip64-7 libhsa-runtime-dev libhsa-runtime64-1 libhiprtc7 rocm-device-libs-22
# Debian keeps the bitcode in clang's own folder. ROCm has it here.
[ ! -d "$tools/rocm7" ] || ln -sfn lib/llvm-22/lib/clang/22/amdgcn "$tools/rocm7/amdgcn"
install_conda clang23 bin/clang-23 "the newest clang" clang-23 lld
