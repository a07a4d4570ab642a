#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cctype>

#include "ipc/bytes.h"
#include "netbridge/protocol/mcp/tools.h"
#include "policy/base64.h"
#include "policy/units.h"

namespace netbridge::mcp {
namespace {

struct MediaType {
  std::string_view extension;
  std::string_view mimeType;
};

constexpr MediaType kMediaTypes[] = {
    {".bmp", "image/bmp"},       {".flac", "audio/flac"}, {".gif", "image/gif"},
    {".jpeg", "image/jpeg"},     {".jpg", "image/jpeg"},  {".mp3", "audio/mpeg"},
    {".ogg", "audio/ogg"},       {".png", "image/png"},   {".svg", "image/svg+xml"},
    {".pdf", "application/pdf"}, {".wav", "audio/wav"},   {".webp", "image/webp"},
};

void decodeText(const Arguments& arguments, ipc::Action::Builder action) {
  auto read = action.initRead();
  read.setAsText(true);
  read.setHead(arguments.count("head"));
  read.setTail(arguments.count("tail"));
  read.setOffset(arguments.count("offset"));
  read.setLimit(arguments.count("limit"));
}

Reply renderText(const Served& call) {
  const auto content = call.result.getContent();
  const std::string_view text = ipc::view(content.getBytes());
  const std::string_view shown = call.room.fitLines(text);
  if (shown.size() == text.size()) return {shown};

  const uint64_t first = std::max(content.getFirstLine(), 1U);
  if (shown.empty()) {
    return Reply::error(fmt::format(
        "Line {} is too long for one reply. Look into it with search_files_content, or pass it "
        "over with offset={}.",
        first, first + 1));
  }
  const uint64_t next = first + std::ranges::count(shown, '\n');
  return {shown,
          {fmt::format("Only lines {} to {} fit in one reply. For the rest, call again with "
                       "offset={}.",
                       first, next - 1, next)}};
}

Reply renderBatchedText(const Served& call) {
  const std::string_view text = ipc::view(call.result.getContent().getBytes());
  if (call.room.holds(text)) return {text};
  return Reply::error("It does not fit in this reply. Read it with read_text_file.");
}

std::string_view mimeTypeOf(std::string_view path) {
  for (const auto& [extension, mimeType] : kMediaTypes) {
    if (path.size() < extension.size()) continue;
    const std::string_view end = path.substr(path.size() - extension.size());
    if (strncasecmp(end.data(), extension.data(), end.size()) == 0) return mimeType;
  }
  return "application/octet-stream";
}

std::string fileUri(std::string_view path) {
  constexpr std::string_view kPlainInPaths = "/-._~!$&'()*+,;=:@";
  std::string uri = path.starts_with('/') ? "file://" : "file:///";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool plain =
        std::isalnum(code) != 0 || kPlainInPaths.find(byte) != std::string_view::npos;
    uri += plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

Reply renderMedia(const Served& call) {
  const std::string_view bytes = ipc::view(call.result.getContent().getBytes());
  const std::string_view path = ipc::view(call.result.getPath());
  Reply::Media media{mimeTypeOf(path), fileUri(hostPath(call.root, path))};
  const size_t room = call.room.less(media.uri.size()).escaped;
  if (policy::base64Size(bytes.size()) > room) {
    return Reply::error(fmt::format(
        "{} is too large for one reply: it has {}, and {} fit. Ask the user for a smaller copy.",
        call.path, policy::formatSize(bytes.size()), policy::formatSize(room / 4 * 3)));
  }
  return {.body = policy::toBase64(bytes), .media = std::move(media)};
}

}  // namespace

void addReadTools(Tools& tools) {
  const std::vector<Parameter> fileAndLines = {
      kFile,
      {"head", Type::Count, kOptional, "Give only this many lines from the start."},
      {"tail", Type::Count, kOptional, "Give only this many lines from the end."},
      {"offset", Type::Count, kOptional, "The first line to give, counted from 1."},
      {"limit", Type::Count, kOptional, "The most lines to give, from offset on."},
  };
  const Tool readTools[] = {
      {"read_text_file", "Read a text file",
       "Read a UTF-8 text file. For part of a long one, give head, or tail, or offset and limit.",
       Effect::Reads, fileAndLines, decodeText, renderText},
      {"read_file", "Read a text file (older name)", "Another name for read_text_file.",
       Effect::Reads, fileAndLines, decodeText, renderText},
      {"read_media_file",
       "Read a binary file",
       "Read an image, a sound or any other file that is not text, as base64 with its MIME type.",
       Effect::Reads,
       {kFile},
       [](const Arguments&, ipc::Action::Builder action) { action.initRead(); },
       renderMedia},
      {"read_multiple_files",
       "Read several text files",
       "Read several text files in one call. Each comes after its path; one that cannot be read "
       "gets an error line and does not stop the others.",
       Effect::Reads,
       {{"paths", Type::Paths, kRequired, "The files' paths in the project."}},
       decodeText,
       renderBatchedText},
  };
  tools.insert(tools.end(), std::begin(readTools), std::end(readTools));
}

}  // namespace netbridge::mcp
