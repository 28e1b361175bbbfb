# shellcheck shell=bash
# What the scripts of this folder share. Source it.

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
project=$(dirname "$here")
# Holds linux/ (the patched source), pristine/ (the files from before), and a folder for each build.
cache=$(realpath -m "${BACKLOG_KERNEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/backlog-kernel}")
tarball=/usr/src/linux-source-6.12.tar.xz
patched_paths=(fs/btrfs include/uapi/linux/btrfs{,_tree}.h Documentation/filesystems/btrfs.rst)

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# copy_patched_paths FROM TO copies all that the series may change from one tree to another.
copy_patched_paths() {
    mkdir -p "$2"
    tar -C "$1" -c "${patched_paths[@]}" | tar -C "$2" -x
}

# copy_core TREE
copy_core() {
    mkdir -p "$1/fs/btrfs/backlog-core"
    cp "$project"/backlog/core/*.[ch] "$1/fs/btrfs/backlog-core/"
}

# copy_changed FROM TO leaves equal files alone, so that make rebuilds only what it must.
copy_changed() {
    rsync --recursive --checksum "$1/" "$2/"
}

# Unpacks Debian's source, unless the cache has this version. The caller holds the cache's lock.
unpack_source() {
    local version
    version=$(stat -L -c '%s %Y' "$tarball" && sha256sum <"$here/um-host.patch")
    [[ $(cat "$cache/unpacked" 2>/dev/null) != "$version" ]] || return 0
    echo "Unpacking $tarball into $cache" >&2
    rm -rf "$cache"/{unpacked,applied,linux,pristine,um,qemu,timing}
    mkdir "$cache/linux"
    tar -C "$cache/linux" -xf "$tarball" --strip-components=1
    # A source that asks the host for the size of its registers has no need of this.
    if grep -q 'HOST_FP_SIZE, 2696' "$cache/linux/arch/x86/um/user-offsets.c"; then
        patch -d "$cache/linux" -p1 --silent --batch --forward <"$here/um-host.patch" ||
            fail "um-host.patch does not fit $tarball"
    fi
    copy_patched_paths "$cache/linux" "$cache/pristine"
    echo "$version" >"$cache/unpacked"
}

# Brings $cache/linux level with the series and the core, and holds the cache's lock until exit.
prepare_source() {
    local wanted stage
    "$project/scripts/install-packages" kernel >&2
    mkdir -p "$cache"
    # Unpacking deletes a linux/ in there, which must not be the user's own.
    [[ -e $cache/lock || -z $(ls -A "$cache") ]] ||
        fail "$cache holds other files; set BACKLOG_KERNEL_CACHE to a new or empty directory"
    exec 9>"$cache/lock"
    flock 9
    unpack_source
    wanted=$(cat "$here"/series/*.patch "$project"/backlog/core/*.[ch] | sha256sum)
    [[ $(cat "$cache/applied" 2>/dev/null) != "$wanted" ]] || return 0
    stage=$cache/stage
    rm -rf "$stage" "$cache/applied"
    cp -r "$cache/pristine" "$stage"
    "$here/apply" "$stage"
    copy_changed "$stage" "$cache/linux"
    # What an earlier series added.
    rsync --recursive --delete --existing --ignore-existing "$stage/fs/btrfs/" "$cache/linux/fs/btrfs/"
    rm -rf "$stage"
    echo "$wanted" >"$cache/applied"
}
