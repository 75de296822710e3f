#!/usr/bin/env bash
# deb.sh VERSION WORK FOLDER: makes a Debian package in FOLDER of the files in WORK/debian/kiln.
set -euo pipefail
umask 022

command -v dpkg-shlibdeps >/dev/null || {
    echo 'make deb needs dpkg-shlibdeps: install dpkg-dev' >&2
    exit 1
}
version=$1 architecture=$(dpkg --print-architecture)
out=$(realpath "$3")/kiln_${version}_$architecture.deb
maintainer="${DEBFULLNAME:-The kiln project} <${DEBEMAIL:-kiln@example.org}>"
SOURCE_DATE_EPOCH=$(mk/self/packaging/source-date.sh)
export SOURCE_DATE_EPOCH

cd "$2"
root=debian/kiln
usr=$root/usr
doc=$usr/share/doc/kiln
mkdir "$root/DEBIAN"

# dpkg keeps its own list of files, and Debian has its own places for these.
rm "$usr/share/kiln/installed-files" "$doc/LICENSE"
mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
cat >"$doc/copyright" <<END
Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/

Files: *
Copyright: The kiln project
License: Apache-2.0
 See /usr/share/common-licenses/Apache-2.0.
END
cat >"$doc/changelog" <<END
kiln ($version) unstable; urgency=medium

  * Package version $version.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
gzip -9n "$doc/changelog" "$usr"/share/man/man1/*

mapfile -t binaries < <(find "$usr/bin" "$usr/lib" -type f \( -path '*/bin/*' -o -name '*.so*' \))
strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
strip --strip-debug --enable-deterministic-archives "$usr/lib/libkiln.a"
find "$usr/lib" -type f -name '*.so*' -exec chmod 644 {} +
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libkiln 0 kiln (>= $version)" >"$root/DEBIAN/shlibs"

echo 'Source: kiln' >debian/control
libraries=$(dpkg-shlibdeps -O -xkiln --warnings=0 "${binaries[@]}")
# Users' programs link the static loader, and so the codecs.
codecs=libzstd-dev$(! grep -q lzma "$usr/lib/pkgconfig/kiln.pc" || echo ', liblzma-dev')
# The command opens these by name when it meets a wheel, so dpkg-shlibdeps does not see them.
for library in libzip.so libcrypto.so; do
    libraries+=", $(dpkg-query --search "$(realpath "$("${CC:-cc}" -print-file-name=$library)")" | cut -d: -f1)"
done
cat >"$root/DEBIAN/control" <<END
Package: kiln
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$usr" | cut -f1)
Depends: ${libraries#*=}, make (>= 4.3), $codecs
Recommends: g++, pkgconf
Suggests: cmake, hipcc, nvidia-cuda-toolkit
Section: devel
Priority: optional
Description: build GPU kernels ahead of time and embed them in programs
 kiln compiles CUDA and HIP kernels for NVIDIA, AMD and the CPU into one static
 library with a typed C header. The program starts on a machine with no driver,
 needs no toolkit where it runs, and refuses to run a stale kernel.
END
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
find "$root" -type d -exec chmod 755 {} +
dpkg-deb --root-owner-group --build "$root" package.deb >/dev/null
mv package.deb "$out"
echo "$out"
