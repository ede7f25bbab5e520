# shellcheck shell=bash
# Debian roots for the throwaway hosts, and the package repository that each of them sees.

declare -A SUITES=([12]=bookworm [13]=trixie)

# debian_root RELEASE: about what a cloud image holds. The package lists stay beside it, for `debian_apt`.
debian_root() {
  local folder=$TOOLS/debian/$1
  rm -rf --one-file-system "$folder"
  mkdir -p "$folder"
  # It hands the next free descriptor to dash, which takes none above 9.
  mmdebstrap --variant=apt --skip=cleanup/apt/lists \
    --include=systemd,systemd-sysv,dbus,python3,python3-apt,openssh-server,sudo,iproute2 \
    --include=ca-certificates,curl,tzdata,procps,e2fsprogs \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    "${SUITES[$1]}" "$folder/root" 8>&- 9>&-
  mkdir "$folder/apt"
  mv "$folder/root/var/lib/apt/lists" "$folder/root/etc/apt/sources.list" "$folder/apt"
  mkdir -p "$folder/root/var/lib/apt/lists/partial"
  echo 'deb [trusted=yes] file:/srv/repo ./' >"$folder/root/etc/apt/sources.list"
  rm -f "$folder"/root/etc/ssh/ssh_host_*
}

# debian_apt RELEASE ARGUMENT...: this machine's apt-get, with that root's packages and Debian's own lists.
debian_apt() {
  local folder=$TOOLS/debian/$1
  shift
  apt-get --yes --no-install-recommends -o Debug::NoLocking=1 -o APT::Sandbox::User=root \
    -o Dir::State::status="$folder/root/var/lib/dpkg/status" -o Dir::State::lists="$folder/apt/lists" \
    -o Dir::State::extended_states="$folder/apt/extended_states" \
    -o Dir::Etc::sourcelist="$folder/apt/sources.list" -o Dir::Etc::sourceparts=/dev/null \
    -o Dir::Etc::trustedparts="$folder/root/etc/apt/trusted.gpg.d" \
    -o Dir::Cache::pkgcache="$folder/apt/pkgcache.bin" -o Dir::Cache::srcpkgcache="$folder/apt/srcpkgcache.bin" "$@"
}

# debian_download RELEASE FOLDER PACKAGE...: the packages, and whatever they need that the root lacks.
debian_download() {
  mkdir -p "$2/partial"
  debian_apt "$1" -o Dir::Cache::archives="$2" --download-only install "${@:3}"
}

# dummy_package FOLDER NAME VERSION [CONTENTS]: CONTENTS is a folder of the project, and may hold DEBIAN/postinst.
dummy_package() {
  local work
  work=$(mktemp -d)
  [[ -z ${4:-} ]] || cp -rL "$PROJECT/$4/." "$work"
  mkdir -p "$work/DEBIAN"
  chmod 755 "$work" "$work/DEBIAN"
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: siteform\nDescription: stand-in\n' "$2" "$3" \
    >>"$work/DEBIAN/control"
  dpkg-deb -Znone --build "$work" "$1/dummy_$2_${3//:/-}.deb"
  rm -r "$work"
}

# debian_repository RELEASE: everything that debian/*.list names.
debian_repository() {
  local repository=$TOOLS/debian/$1/repo real=() first name version contents
  mkdir -p "$repository"
  rm -f "$repository"/dummy_*
  while read -r first name version contents; do
    if [[ $first == dummy ]]; then
      dummy_package "$repository" "$name" "$version" "$contents"
    elif [[ -z $name || $name == "$1" ]]; then
      real+=("$first")
    fi
  done < <(entries "$HERE"/debian/*.list)
  debian_apt "$1" update
  debian_download "$1" "$repository" "${real[@]}"
  (cd "$repository" && dpkg-scanpackages --multiversion . >Packages.new && mv Packages.new Packages)
}
