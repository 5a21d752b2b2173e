// Zip archives, as far as .npz needs them: stored and deflated entries, and zip64.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/binary.h"

namespace relayscope {

/// What the archive's directory says of one file.
struct ZipEntry {
  std::string name;
  uint16_t flags = 0;
  uint16_t method = 0;
  uint32_t checksum = 0;
  uint64_t packedSize = 0;
  uint64_t size = 0;
  /// Of the entry's own header.
  uint64_t offset = 0;
};

bool looksLikeZip(Bytes file);

/// From the start of an archive, or as much of the name as is there.
std::string_view firstEntryName(Bytes start);

/// The files, without folders and the resource forks that macOS adds.
std::vector<ZipEntry> listZip(Bytes archive);

/// Refuses entries that would expand beyond the limit, or that claim more bytes than the archive has.
void checkExpansion(Bytes archive, const std::vector<ZipEntry>& entries);

/// Lends an entry's checked contents to `use`. For entries that have passed checkExpansion().
void extract(Bytes archive, const ZipEntry& entry, const std::function<void(Bytes)>& use);

/// Writes an archive of stored entries: tensors of floats hardly compress.
class ZipWriter {
 public:
  explicit ZipWriter(ByteWriter& out) : out_(out) {}

  /// Adds a file that holds `parts`, end to end.
  void add(std::string name, std::initializer_list<Bytes> parts);
  void finish();

 private:
  void writeDescription(const ZipEntry& entry);
  void writeZip64End(size_t directoryOffset, size_t directorySize);

  ByteWriter& out_;
  std::vector<ZipEntry> entries_;
};

}  // namespace relayscope
