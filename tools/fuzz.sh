#!/usr/bin/env bash
# Fuzzes the readers and the demangler under ASan and UBSan: fuzz.sh [SECONDS [TARGET...]].
# It needs nvcc for its seeds. The corpus and any findings stay in build-fuzz/.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/prepare.sh

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(archive cache_entry cubin demangler dwarf fatbin host_code host_elf lock ptx)

install_missing clang-19 libclang-rt-19-dev
build fuzz build-fuzz
cd build-fuzz
mkdir -p corpus/{archive,cache_entry,cubin,demangler,dwarf,fatbin,host_code,host_elf,lock,ptx} findings
cp ../tests/cases/sources/program.* corpus/host_code
cp ../tests/cases/abi/format-1.lock corpus/lock
tail -c +62 ../tests/cases/cache/format-1.entry >corpus/cache_entry/seed

nvcc=$(sed -n 's/^GANTRY_NVCC:FILEPATH=//p' CMakeCache.txt)
seed() { "$nvcc" -w ../tests/fuzz/seed.cu -arch=sm_90 -o "corpus/$1" "${@:2}"; }
seed cubin/plain -cubin
seed cubin/debug -cubin -G -rdc=true
seed ptx/plain -ptx
seed ptx/debug -ptx -G
seed fatbin/plain -fatbin --no-compress
seed fatbin/zstd -fatbin -Xfatbin=-compress-all
seed fatbin/lz4 -fatbin -Xfatbin=-compress-all --compress-mode=speed
seed host_elf/an_object_with_a_long_name.o -dc
ar rc corpus/archive/library.a corpus/host_elf/an_object_with_a_long_name.o
for symbol in $(nm --just-symbols libgantry.a corpus/host_elf/*.o | grep ^_Z | sort -u | sed -n 0~40p); do
    printf %s "$symbol" >"corpus/demangler/$(cksum <<<"$symbol" | cut -d' ' -f1)"
done
objcopy -I elf64-little --dump-section .debug_abbrev=abbrev --dump-section .debug_info=info \
    corpus/cubin/debug unused 2>/dev/null || true
size=$(stat -c %s abbrev)
printf '%b' "$(printf '\\x%02x\\x%02x' $((size % 256)) $((size / 256)))" |
    cat - abbrev info >corpus/dwarf/seed

printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I{} sh -c \
    "bin/fuzz-{} corpus/{} -max_total_time=$((seconds)) -timeout=10 -rss_limit_mb=2500 \
        -artifact_prefix=findings/{}- >{}.log 2>&1; status=\$?; echo {}: \$(tail -n 1 {}.log); exit \$status"
