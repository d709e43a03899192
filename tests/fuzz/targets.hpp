#pragma once

#include <string_view>

/// What the fuzzers do with each input. Anything but a return is a finding: a `gantry::Error` is
/// the right answer to damage, and is caught.
namespace gantry::fuzz {

void cubin(std::string_view bytes);
void ptx(std::string_view bytes);
void fatbin(std::string_view bytes);
void host_elf(std::string_view bytes);
void archive(std::string_view bytes);

/// A bundle's body, as if its checksum were right.
void bundle(std::string_view bytes);

/// Two bytes for the length of the abbreviations, those, and then the entries for a kernel `k`.
void dwarf(std::string_view bytes);

void demangler(std::string_view bytes);

/// An entry's body, as if its checksum were right.
void cache_entry(std::string_view bytes);

/// A lock, which is then compared, reported and made into a header.
void lock(std::string_view bytes);

void npy(std::string_view bytes);

/// An archive, whose members `x` and `y` are read, and to which one is then added.
void npz(std::string_view bytes);
void safetensors(std::string_view bytes);

/// An index for the golden capture, as if its checksum were right. A replay is then planned.
void capture(std::string_view bytes);

/// Tuning results, which are then written and reported.
void tuning(std::string_view bytes);

/// Lines, each an argument of `gantry run` and an expression.
void words(std::string_view bytes);

/// A line each: a kernel, `--param`, `--blocks`, `--where`, `--grid`, `--block`, `--cover`,
/// `--per-thread`, `--cluster`, `--shared`, and a size in bytes.
void flags(std::string_view bytes);

/// CUDA source, of which the compiler complains all along.
void host_code(std::string_view bytes);

}  // namespace gantry::fuzz
