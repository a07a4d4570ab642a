#!/usr/bin/env bash
# Checks that every program in a .deb, or below a folder, shows each hardening measure.
# shellcheck disable=SC2317 # The measures are called by name.
set -euo pipefail
export LC_ALL=C

tree=${1:?usage: hardening.sh DEB|FOLDER}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ -f $tree ]]; then
  dpkg-deb --extract "$tree" "$work/tree"
  tree=$work/tree
fi

header() { grep -qE "$1" "$work/headers"; }
instructions() { grep -cE "$1" "$work/code" || true; }

pie() { header 'FLAGS_1.* PIE'; }
relro() { header GNU_RELRO; }
bind_now() { header 'FLAGS_1.* NOW'; }
no_executable_stack() { header 'GNU_STACK.* RW '; }
no_library_path() { ! header '\((RPATH|RUNPATH|TEXTREL)\)'; }
stack_protector() { header ' __stack_chk_fail@'; }

# Where the compiler proves a size, it leaves no check behind, and in five programs that is
# everywhere. So debian/rules also checks the flags of every object.
fortify() {
  [[ $file =~ /jailbox-(broker|git|netns|pauser|vm)$ ]] || header ' __([a-z_]+_chk|open[a-z0-9]*_2)@'
}

# The C runtime's start files bring a few landing pads of their own.
branch_protection() { (($(instructions '\s(endbr64|bti|paciasp)\b') > 20)); }

# Only a frame larger than the guard page is probed: 4 KiB on amd64, and 64 KiB on arm64. A program
# with such frames must show probes. Some may still lack one, if they come from the distribution's
# static libraries.
# shellcheck disable=SC2016 # The dollar signs are the assembler's.
stack_clash_protection() {
  local probe='\s(orq +\$0x0,\(%rsp\)|str\s+xzr, \[sp, #1024\])' unprobed
  unprobed=$(instructions \
    '\ssub\s+(\$0x(1[1-9a-f]..|[2-9a-f]...|.{5,7}),%rsp$|sp, sp, #0x(1[^0]|[2-9a-f].|...), lsl #12)')
  ((unprobed)) || return 0
  echo "${file#"$tree"} has large stack frames without a probe: $unprobed" >&2
  (($(instructions "$probe") > 0))
}

measures=(
  pie relro bind_now no_executable_stack no_library_path stack_protector fortify
  branch_protection stack_clash_protection
)
programs=0 status=0
while IFS= read -r -d '' file; do
  cmp -s -n 4 "$file" <(printf '\177ELF') || continue
  readelf --wide --program-headers --dynamic --dyn-syms "$file" >"$work/headers"
  objdump --disassemble --no-show-raw-insn "$file" >"$work/code"
  lacks=()
  wanted=("${measures[@]}")
  # The one library is two calls of syscall(), with no buffer to protect.
  [[ $file != *.so ]] || wanted=(relro bind_now no_executable_stack no_library_path)
  # This is static, so it has no symbols to go by. It runs only in a VM.
  [[ $file != *.elf ]] || wanted=(pie relro no_executable_stack no_library_path)
  for measure in "${wanted[@]}"; do "$measure" || lacks+=("$measure"); done
  if ((${#lacks[@]})); then
    echo "${file#"$tree"} lacks: ${lacks[*]}" >&2
    status=1
  else
    echo "${file#"$tree"} is hardened"
  fi
  ((++programs))
done < <(find "$tree" -type f -print0 | sort -z)

((programs)) || { echo "no program found in $1" >&2 && exit 1; }
exit "$status"
