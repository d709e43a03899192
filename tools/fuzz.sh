#!/usr/bin/env bash
# Fuzzes the readers and the demangler under ASan and UBSan: fuzz.sh [SECONDS [TARGET...]].
# It needs nvcc for its seeds. The corpus and any findings stay in build-fuzz/.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/prepare.sh

seconds=${1:-300}
targets=("${@:2}")
all=(archive bundle cache_entry capture cubin demangler dwarf fatbin flags host_code host_elf lock npy npz
    ptx safetensors tuning words)
((${#targets[@]} > 0)) || targets=("${all[@]}")

install_missing clang-19 libclang-rt-19-dev
build fuzz build-fuzz
cd build-fuzz
mkdir -p "${all[@]/#/corpus/}" findings
cp ../tests/cases/sources/program.* corpus/host_code
cp ../tests/cases/abi/format-?.lock corpus/lock
cp ../tests/cases/workbench/format-1.tuning.json corpus/tuning
capture=../tests/cases/workbench/format-2.capture
tail -c "$(od -An -j32 -N8 -tu8 "$capture" | tr -d ' ')" "$capture" >corpus/capture/seed
printf '\x93NUMPY\1\0\x39\0%s' "{'descr': '<f4', 'fortran_order': True, 'shape': (3,4), }" >corpus/npy/seed
printf '\x35\0\0\0\0\0\0\0%s' '{"x":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}ab' >corpus/safetensors/seed
install_missing python3-numpy
/usr/bin/python3 -c "import numpy as np
records = np.zeros(2, [('v', [('x', '>f4'), ('p', 'u8')], 2), ('p', 'u8')])
np.save('corpus/npy/records', records)
np.savez('corpus/npz/plain', x=np.arange(5), y=records)
np.savez_compressed('corpus/npz/packed', x=np.ones((3, 2), order='F'))"
printf '%s\n' 'box.v[1]={1,{f32:2},null}' 'box.p=random:3x4:f32' '(A + 2) * 3 <= 9' >corpus/words/seed
printf '%s\n' 'k<A>' 'A=1..8*2,12' '32..96+32,16x16' 'A * N < 9000' '' '' 'N,3' A 2 'A * 4' 1.5GiB \
    >corpus/flags/cover
printf '%s\n' k 'B=float,int' '' 'N > 1' 'N / 8,2' 8x8 '' '' '' '' 500K >corpus/flags/grid
tail -c +62 ../tests/cases/cache/format-1.entry >corpus/cache_entry/seed
for kind in image source; do
    tail -c +17 "../tests/cases/embed/format-1-$kind.bundle" | head -c -32 >"corpus/bundle/$kind"
done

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
