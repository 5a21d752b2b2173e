// Zip archives, after PKWARE's APPNOTE.TXT. The directory at the end is the authority on names, sizes and checksums.
#include "core/formats/zip.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

constexpr std::string_view kEntrySignature = "PK\3\4";
constexpr std::string_view kDirectorySignature = "PK\1\2";
constexpr std::string_view kEndSignature = "PK\5\6";
constexpr std::string_view kZip64EndSignature = "PK\6\6";
constexpr std::string_view kZip64LocatorSignature = "PK\6\7";
constexpr size_t kEndSize = 22;
constexpr size_t kZip64LocatorSize = 20;
constexpr uint16_t kZip64Field = 1;
constexpr uint16_t kEncryptedFlag = 1;
constexpr uint16_t kUtf8Flag = 1 << 11;
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint16_t kVersion = 20;
constexpr uint16_t kZip64Version = 45;
/// 1 January 1980, the earliest there is, so that equal tensors give equal files.
constexpr uint16_t kDate = 0x21;
/// No deflate stream expands by more.
constexpr uint64_t kDeflateRatio = 1032;

void expectSignature(ByteReader& in, std::string_view signature, std::string_view what) {
  const size_t offset = in.offset();
  if (asText(in.take(signature.size(), what)) != signature) {
    fail(ErrorCode::File, "corrupt: ", what, " should be at byte ", offset, ", but something else is");
  }
}

struct Directory {
  uint64_t entryCount = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
};

/// `in` is just after the locator's signature.
Directory findZip64Directory(ByteReader& in) {
  constexpr std::string_view kWhat = "the zip64 end record";
  in.take(4, kWhat);
  in.seek(in.read<uint64_t>(kWhat), kWhat);
  expectSignature(in, kZip64EndSignature, kWhat);
  in.take(28, kWhat);
  return {in.read<uint64_t>(kWhat), in.read<uint64_t>(kWhat), in.read<uint64_t>(kWhat)};
}

Directory findDirectory(Bytes archive) {
  constexpr std::string_view kWhat = "the end record";
  const size_t end = asText(archive).rfind(kEndSignature, archive.size() - std::min(archive.size(), kEndSize));
  // Only a comment can follow it.
  if (end == std::string_view::npos || archive.size() - end > kEndSize + UINT16_MAX) {
    fail(ErrorCode::File, "cut short: it ends at byte ", archive.size(), " without the directory that ends a zip file");
  }
  ByteReader in(archive);
  if (end >= kZip64LocatorSize) {
    in.seek(end - kZip64LocatorSize, kWhat);
    if (asText(in.take(4, kWhat)) == kZip64LocatorSignature) return findZip64Directory(in);
  }
  in.seek(end, kWhat);
  in.take(10, kWhat);
  return {in.read<uint16_t>(kWhat), in.read<uint32_t>(kWhat), in.read<uint32_t>(kWhat)};
}

/// A 32-bit field at its maximum has its true value among the extra fields.
void readZip64Sizes(Bytes extraFields, ZipEntry& entry) {
  for (ByteReader in(extraFields); in.remaining() >= 4;) {
    const auto kind = in.read<uint16_t>("an extra field");
    ByteReader field(in.take(in.read<uint16_t>("an extra field"), "an extra field"));
    if (kind != kZip64Field) continue;
    for (uint64_t* value : {&entry.size, &entry.packedSize, &entry.offset}) {
      if (*value == UINT32_MAX) *value = field.read<uint64_t>("a zip64 size");
    }
  }
}

ZipEntry readDirectoryEntry(ByteReader& in) {
  constexpr std::string_view kWhat = "a directory entry";
  ZipEntry entry;
  expectSignature(in, kDirectorySignature, kWhat);
  in.take(4, kWhat);  // Versions.
  entry.flags = in.read<uint16_t>(kWhat);
  entry.method = in.read<uint16_t>(kWhat);
  in.take(4, kWhat);  // Time and date.
  entry.checksum = in.read<uint32_t>(kWhat);
  entry.packedSize = in.read<uint32_t>(kWhat);
  entry.size = in.read<uint32_t>(kWhat);
  const auto nameLength = in.read<uint16_t>(kWhat);
  const auto extraLength = in.read<uint16_t>(kWhat);
  const auto commentLength = in.read<uint16_t>(kWhat);
  in.take(8, kWhat);  // Disk and attributes.
  entry.offset = in.read<uint32_t>(kWhat);
  entry.name = asText(in.take(nameLength, "a name"));
  const std::string context = concat("the extra fields at byte ", in.offset());
  const Bytes extraFields = in.take(extraLength, kWhat);
  inContext(context, [&] { readZip64Sizes(extraFields, entry); });
  in.take(commentLength, kWhat);
  return entry;
}

Bytes packedContents(Bytes archive, const ZipEntry& entry) {
  constexpr std::string_view kWhat = "its header";
  ByteReader in(archive);
  in.seek(entry.offset, kWhat);
  expectSignature(in, kEntrySignature, kWhat);
  in.take(22, kWhat);
  const auto nameLength = in.read<uint16_t>(kWhat);
  const auto extraLength = in.read<uint16_t>(kWhat);
  const std::string_view name = asText(in.take(nameLength, kWhat));
  if (name != entry.name) fail(ErrorCode::File, "corrupt: its header has another name, ", quotedText(name));
  in.take(extraLength, kWhat);
  return in.take(entry.packedSize, "its data");
}

void inflate(Bytes packed, const Buffer& target) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) fail(ErrorCode::Memory, "out of memory for decompressing");
  if (libdeflate_deflate_decompress(decompressor.get(), packed.data(), packed.size(), target.data(), target.size(),
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    fail(ErrorCode::File, "corrupt: its data does not decompress to the ", target.size(), " bytes that it should");
  }
}

Bytes verified(Bytes contents, const ZipEntry& entry) {
  if (contents.size() != entry.size || libdeflate_crc32(0, contents.data(), contents.size()) != entry.checksum) {
    fail(ErrorCode::File, "corrupt: its data does not match its size and checksum");
  }
  return contents;
}

}  // namespace

bool looksLikeZip(Bytes file) {
  return asText(file).starts_with(kEntrySignature) || asText(file).starts_with(kEndSignature);
}

std::string_view firstEntryName(Bytes start) {
  constexpr size_t kLengthAt = 26;
  constexpr size_t kNameAt = 30;
  if (start.size() < kNameAt) return {};
  return asText(start).substr(kNameAt, ByteReader(start.subspan(kLengthAt)).read<uint16_t>("the name's length"));
}

std::vector<ZipEntry> listZip(Bytes archive) {
  const Directory directory = findDirectory(archive);
  ByteReader in(archive);
  in.seek(directory.offset, "the directory");
  std::vector<ZipEntry> entries;
  for (uint64_t i = 0; i < directory.entryCount; ++i) {
    ZipEntry entry = readDirectoryEntry(in);
    const bool isFolder = entry.name.ends_with('/') && entry.size == 0;
    if (!isFolder && !entry.name.starts_with("__MACOSX/")) entries.push_back(std::move(entry));
  }
  if (in.offset() - directory.offset != directory.size) {
    fail(ErrorCode::File, "corrupt: the directory at byte ", directory.offset, " should list ", directory.entryCount,
         " entries in ", directory.size, " bytes, but does not");
  }
  return entries;
}

void checkExpansion(Bytes archive, const std::vector<ZipEntry>& entries) {
  uint64_t room = limits::kArchiveBytes;
  uint64_t unclaimed = archive.size();
  for (const ZipEntry& entry : entries) {
    if (entry.size > room) {
      fail(ErrorCode::Limit, "with the ", entry.size, " bytes of ", quotedText(entry.name),
           " it would expand beyond the limit of 2 GiB an archive");
    }
    if (entry.packedSize > unclaimed || (entry.method == kDeflated && entry.size > entry.packedSize * kDeflateRatio)) {
      fail(ErrorCode::File, "corrupt: ", quotedText(entry.name), " at byte ", entry.offset,
           " claims more data than the archive has");
    }
    room -= entry.size;
    unclaimed -= entry.packedSize;
  }
}

void extract(Bytes archive, const ZipEntry& entry, const std::function<void(Bytes)>& use) {
  if ((entry.flags & kEncryptedFlag) != 0) fail(ErrorCode::File, "it is encrypted; save it without a password");
  const Bytes packed = packedContents(archive, entry);
  if (entry.method == kStored) return use(verified(packed, entry));
  if (entry.method != kDeflated) {
    fail(ErrorCode::File, "compression method ", entry.method,
         " is not supported; save it with np.savez or np.savez_compressed");
  }
  const Buffer contents(static_cast<size_t>(entry.size));
  inflate(packed, contents);
  use(verified({contents.data(), contents.size()}, entry));
}

void ZipWriter::add(std::string name, std::initializer_list<Bytes> parts) {
  if (name.size() > UINT16_MAX || name.find('\0') != std::string::npos) {
    fail(ErrorCode::Argument, "a name in a zip file cannot hold a NUL or exceed 65535 bytes, as ", quotedText(name),
         " does");
  }
  ZipEntry entry{.name = std::move(name), .flags = kUtf8Flag, .method = kStored, .offset = out_.size()};
  for (const Bytes part : parts) {
    entry.checksum = libdeflate_crc32(entry.checksum, part.data(), part.size());
    entry.size += part.size();
  }
  out_.append(kEntrySignature);
  writeDescription(entry);
  out_.append(entry.name);
  for (const Bytes part : parts) out_.append(part);
  entries_.push_back(std::move(entry));
}

/// The fields that an entry's header and its line in the directory share. Files stay below 4 GiB, so 32 bits will do.
void ZipWriter::writeDescription(const ZipEntry& entry) {
  for (const uint16_t field : {kVersion, entry.flags, entry.method, uint16_t{0}, kDate}) out_.write<uint16_t>(field);
  out_.write<uint32_t>(entry.checksum);
  out_.write<uint32_t>(entry.size);
  out_.write<uint32_t>(entry.size);
  out_.write<uint16_t>(entry.name.size());
  out_.write<uint16_t>(0);  // No extra fields.
}

void ZipWriter::finish() {
  const size_t directoryOffset = out_.size();
  for (const ZipEntry& entry : entries_) {
    out_.append(kDirectorySignature);
    out_.write<uint16_t>(kVersion);
    writeDescription(entry);
    out_.write<uint16_t>(0);  // No comment.
    out_.write<uint64_t>(0);  // Disk and attributes.
    out_.write<uint32_t>(entry.offset);
    out_.append(entry.name);
  }
  const size_t directorySize = out_.size() - directoryOffset;
  const size_t shortCount = std::min<size_t>(entries_.size(), UINT16_MAX);
  if (shortCount == UINT16_MAX) writeZip64End(directoryOffset, directorySize);
  out_.append(kEndSignature);
  out_.write<uint32_t>(0);  // Disks.
  out_.write<uint16_t>(shortCount);
  out_.write<uint16_t>(shortCount);
  out_.write<uint32_t>(directorySize);
  out_.write<uint32_t>(directoryOffset);
  out_.write<uint16_t>(0);  // No comment.
}

void ZipWriter::writeZip64End(size_t directoryOffset, size_t directorySize) {
  const size_t start = out_.size();
  out_.append(kZip64EndSignature);
  out_.write<uint64_t>(44);  // The size of the rest of this record.
  out_.write<uint16_t>(kZip64Version);
  out_.write<uint16_t>(kZip64Version);
  out_.write<uint64_t>(0);  // Disks.
  for (const size_t field : {entries_.size(), entries_.size(), directorySize, directoryOffset}) {
    out_.write<uint64_t>(field);
  }
  out_.append(kZip64LocatorSignature);
  out_.write<uint32_t>(0);
  out_.write<uint64_t>(start);
  out_.write<uint32_t>(1);  // One disk in all.
}

}  // namespace relayscope
