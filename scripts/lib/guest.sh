# shellcheck shell=bash
# A Debian system of any CPU in a folder, and a virtual machine that runs it. None of it needs root.
# The caller sets `guest` to a folder and `debian_cpu` to arm64 or amd64.
# shellcheck disable=SC2154

guest_apt() {
  local state=$guest/apt
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  apt-get -o APT::Architecture="$debian_cpu" -o APT::Architectures::="$debian_cpu" -o Dir::State="$state" \
    -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)" \
    -o Debug::NoLocking=true -o APT::Update::Post-Invoke::= "$@"
}

# Unpacks packages, and those that they depend on, into $guest/root. No package's scripts are run.
add_to_guest() {
  local done=$guest/unpacked package folder missing=()
  mkdir -p "$done"
  for package; do [[ -e $done/$package ]] || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  say "downloading for $debian_cpu, into $guest: ${missing[*]}"
  quietly guest_apt update || say "apt-get update failed; trying the lists that are here"
  quietly guest_apt install -y --download-only --no-install-recommends "${missing[@]}" ||
    die "cannot download ${missing[*]}"

  mkdir -p "$guest"/root/{dev,etc,exchange,proc,sys,tmp,var/tmp}
  for folder in bin lib lib64 sbin; do
    mkdir -p "$guest/root/usr/$folder"
    ln -sfn "usr/$folder" "$guest/root/$folder"
  done
  for package in "$guest"/apt/archives/*.deb; do
    [[ -e $done/${package##*/} ]] && continue
    dpkg-deb --fsys-tarfile "$package" | tar -x -C "$guest/root" --keep-directory-symlink --exclude=./usr/share/{doc,locale,man}
    touch "$done/${package##*/}"
  done
  # The cross compiler would follow an absolute link to the host's file.
  find "$guest/root" -lname '/*' -printf '%l\0%p\0' |
    while read -r -d '' target && read -r -d '' link; do ln -sfnr "$guest/root$target" "$link"; done
  ln -sf gcc "$guest/root/usr/bin/cc"
  ln -sf mawk "$guest/root/usr/bin/awk"
  printf '%s\n' root:x:0:0::/tmp:/bin/sh user:x:1000:1000::/tmp:/bin/sh nobody:x:65534:65534::/:/bin/sh \
    >"$guest/root/etc/passwd"
  touch "$guest/root/etc/prof-guest" "${missing[@]/#/$done/}"
}

# Sets `kernel` to Debian's image, and `modules` to those that reach the host's folders.
use_debian_kernel() {
  add_to_guest "linux-image-$debian_cpu"
  kernel=$(find "$guest/root/boot" -name 'vmlinuz-*' | sort -V | tail -n 1)
  local version=${kernel##*/vmlinuz-} PATH=$PATH:/usr/sbin
  [[ -e $guest/root/lib/modules/$version/modules.dep ]] || depmod -b "$guest/root" "$version"
  mapfile -t modules < <(modprobe -d "$guest/root" -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
}

# use_kernel_with_pages KB: Debian has no image with 64 KB pages, so a small one is built from its source.
use_kernel_with_pages() {
  local folder=$guest/kernel-$1k
  kernel=$folder/arch/arm64/boot/Image modules=()
  [[ -e $kernel ]] && return
  install_packages kernel
  add_to_guest linux-source
  say "building a kernel with $1 KB pages; this takes a few minutes, once"
  if [[ ! -e $guest/linux/Makefile ]]; then
    mkdir -p "$guest/linux"
    tar -x -C "$guest/linux" --strip-components=1 -f "$guest"/root/usr/src/linux-source-*.tar.xz
  fi
  mkdir -p "$folder"
  { cat "$root/tests/guest/kernel.config" && echo "CONFIG_ARM64_$1K_PAGES=y"; } >"$folder/wanted.config"
  local make=(make -C "$guest/linux" O="$folder" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
  quietly "${make[@]}" KCONFIG_ALLCONFIG="$folder/wanted.config" allnoconfig
  quietly "${make[@]}" -j "$jobs" Image || die "cannot build the kernel"
}

# make_initramfs FILE FOLDER...: the guest will see each folder under the path that it has here.
make_initramfs() {
  local file=$1 tree=$1.tree module number=0
  shift
  mkdir -p "$tree"/{bin,modules}
  cp "$guest/root/bin/busybox" "$tree/bin"
  cp "$root/tests/guest/init.sh" "$tree/init"
  for module in "${modules[@]}"; do
    cp "$module" "$tree/modules"
    echo "/modules/${module##*/}"
  done >"$tree/modules/order"
  for folder; do echo "folder$((number++)) $folder"; done >"$tree/shares"
  (cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$file"
}

# run_in_guest USER EXCHANGE COMMAND...: boots `kernel`, and gives the command's status. The guest can write
# only to the folder EXCHANGE, which is its /exchange, and where the command starts.
run_in_guest() {
  local user=$1 exchange=$2 folders=("$root") qemu=() folder number=0
  shift 2
  [[ $build_dir == "$root"/* ]] || folders+=("$build_dir")
  make_initramfs "$exchange/initramfs" "${folders[@]}"
  chmod 777 "$exchange"
  printf '%s\n' 'cd /exchange' 'export PATH=/usr/bin:/usr/sbin HOME=/tmp TERM=dumb' \
    "exec setpriv --reuid $user --regid $user --clear-groups ${*@Q} </dev/null" >"$exchange/command"

  share() { qemu+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}"); }
  case $debian_cpu in
    # The standard cipher of pointer authentication is very slow to emulate.
    arm64) qemu=(qemu-system-aarch64 -machine virt -cpu "max,pauth-impdef=on" -append 'quiet panic=-1') ;;
    amd64) qemu=(qemu-system-x86_64 -machine q35 -cpu max -append 'quiet panic=-1 console=ttyS0') ;;
  esac
  share root "$guest/root" ,readonly=on
  share exchange "$exchange"
  for folder in "${folders[@]}"; do
    mkdir -p "$guest/root$folder"
    share "folder$((number++))" "$folder" ,readonly=on
  done
  # The guest's time is counted in its instructions, so a busy host changes no result.
  "${qemu[@]}" -icount shift=1 -m 4096 -kernel "$kernel" -initrd "$exchange/initramfs" -nodefaults \
    -no-reboot -display none -serial stdio </dev/null | stdbuf -oL tr -d '\r'
  [[ -s $exchange/status ]] || die "the virtual machine stopped before the command ended"
  return "$(<"$exchange/status")"
}
