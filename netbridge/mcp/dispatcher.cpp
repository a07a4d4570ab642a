#include "netbridge/mcp/dispatcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "netbridge/json_text.h"
#include "netbridge/mcp/tools.h"
#include "policy/text.h"

namespace netbridge::mcp {
namespace {

struct Version {
  std::string_view name;
  Era era;
};

// Newest first.
constexpr Version kVersions[] = {
    {"2026-07-28", Era::Stateless}, {"2025-11-25", Era::Handshake}, {"2025-06-18", Era::Handshake},
    {"2025-03-26", Era::Handshake}, {"2024-11-05", Era::Handshake}, {"2024-10-07", Era::Handshake},
};

constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view kServerInfo =
    R"({"name":"jailbox","title":"Jailbox","version":")" JAILBOX_VERSION R"("})";

// The longest id, and the most of a request that an error quotes.
constexpr size_t kMaxEcho = 1024;

struct RpcError {
  ErrorCode code;
  std::string message;
  Json data;
};

const Version* findVersion(std::string_view name) {
  const auto* found = std::ranges::find(kVersions, name, &Version::name);
  return found == std::end(kVersions) ? nullptr : found;
}

Json supportedVersions() {
  Json names = Json::array();
  for (const Version& version : kVersions) names.push_back(version.name);
  return names;
}

Json describeServer(const Offer& offer) {
  const bool writable = std::ranges::any_of(
      tools(), [&](const Tool& tool) { return tool.effect != Effect::Reads && offer(tool); });
  return {{"capabilities", {{"tools", Json::object()}}},
          {"instructions",
           fmt::format("These tools {} one project folder. Paths may be relative to it.",
                       writable ? "read and change" : "read, but cannot change,")}};
}

Json initialize(const Json& params, const Offer& offer) {
  const Version* version = findVersion(textMember(params, "protocolVersion"));
  if (version == nullptr || version->era != Era::Handshake) {
    version = std::ranges::find(kVersions, Era::Handshake, &Version::era);
  }
  Json result = describeServer(offer);
  result["protocolVersion"] = version->name;
  result["serverInfo"] = Json::parse(kServerInfo);
  return result;
}

Json discover(const Json&, const Offer& offer) {
  Json result = describeServer(offer);
  result["supportedVersions"] = supportedVersions();
  return result;
}

Json describe(const Tool& tool) {
  return {{"name", tool.name},
          {"title", tool.title},
          {"description", tool.description},
          {"inputSchema", schemaOf(tool.parameters)},
          {"annotations",
           {{"readOnlyHint", tool.effect == Effect::Reads},
            {"destructiveHint", tool.effect == Effect::Replaces || tool.effect == Effect::Alters},
            {"idempotentHint", tool.effect != Effect::Alters},
            {"openWorldHint", false}}}};
}

Json listTools(const Json&, const Offer& offer) {
  Json listed = Json::array();
  for (const Tool& tool : tools()) {
    if (offer(tool)) listed.push_back(describe(tool));
  }
  return {{"tools", std::move(listed)}};
}

struct Method {
  std::string_view name;
  Era era;
  Json (*answer)(const Json& params, const Offer& offer);
};

// Besides tools/call, which both eras have.
constexpr Method kMethods[] = {
    {"initialize", Era::Handshake, initialize},
    {"ping", Era::Handshake, [](const Json&, const Offer&) { return Json::object(); }},
    {"tools/list", Era::Handshake, listTools},
    {"server/discover", Era::Stateless, discover},
    {"tools/list", Era::Stateless, listTools},
};

Era eraOfVersion(std::string_view name) {
  if (const Version* version = findVersion(name)) return version->era;
  throw RpcError{kUnsupportedVersion,
                 "Unsupported protocol version",
                 {{"supported", supportedVersions()},
                  {"requested", policy::toValidUtf8(policy::clipUtf8(name, kMaxEcho))}}};
}

/// `announced` is the version that the transport names, if any.
Era eraOf(std::string_view method, const Json& params, std::string_view announced) {
  const Json& meta = member(params, "_meta");
  if (member(meta, kVersionKey).is_null() && method != "server/discover" &&
      (announced.empty() || eraOfVersion(announced) == Era::Handshake)) {
    return Era::Handshake;
  }
  if (!member(meta, kVersionKey).is_string()) {
    throw RpcError{kInvalidParams, fmt::format("_meta must have the string {}", kVersionKey)};
  }
  const Era era = eraOfVersion(textMember(meta, kVersionKey));
  if (era == Era::Stateless && !member(meta, kCapabilitiesKey).is_object()) {
    throw RpcError{kInvalidParams, fmt::format("_meta must have the object {}", kCapabilitiesKey)};
  }
  return era;
}

/// The stateless era demands each header that has a value in the message to repeat.
void checkMirror(const Mirror& mirror, std::string_view method, const Json& params) {
  const std::string_view version = textMember(member(params, "_meta"), kVersionKey);
  const Version* known = findVersion(version);
  const bool demanded = known != nullptr && known->era == Era::Stateless;
  const auto check = [&](std::string_view header, std::string_view given, std::string_view value) {
    if (value.empty() || given == value || (given.empty() && !demanded)) return;
    throw RpcError{kHeaderMismatch,
                   fmt::format("The header {} {}", header,
                               given.empty() ? "is missing" : "does not agree with the message")};
  };
  check("MCP-Protocol-Version", mirror.version, version);
  check("Mcp-Method", mirror.method, method);
  const std::string_view name = method == "tools/call" ? textMember(params, "name") : "";
  const bool encoded = mirror.name == fmt::format("=?base64?{}?=", toBase64(name));
  if (!encoded) check("Mcp-Name", mirror.name, name);
}

/// A successful response, up to where the result's own members follow.
std::string startResult(const Caller& caller) {
  std::string json = fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{{)", caller.id);
  if (caller.era == Era::Handshake) return json;
  return json +
         fmt::format(
             R"("resultType":"complete","_meta":{{"io.modelcontextprotocol/serverInfo":{}}},)",
             kServerInfo);
}

Response answer(const Caller& caller, std::string_view name, const Json& params,
                const Offer& offer) {
  for (const Method& method : kMethods) {
    if (method.name != name || method.era != caller.era) continue;
    Json result = method.answer(params, offer);
    if (caller.era == Era::Stateless) {
      // The same command may serve other tools the next time that it is started.
      result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
    }
    return {startResult(caller) + result.dump().substr(1) + "}"};
  }
  throw RpcError{kMethodNotFound,
                 fmt::format("Method not found: {}", policy::clipUtf8(name, kMaxEcho))};
}

bool isId(const Json& id) {
  return id.is_number() || (id.is_string() && id.get_ref<const std::string&>().size() <= kMaxEcho);
}

Outcome notify(std::string_view method, const Json& params) {
  const Json& id = member(params, "requestId");
  if (method == "notifications/cancelled" && isId(id)) return Cancellation{id.dump()};
  return Ignore{};
}

Outcome route(Message& message, Caller& caller, const Offer& offer,
              const std::optional<Mirror>& mirror) {
  Json& request = message.value;
  const std::string_view method = textMember(request, "method");
  if (!message.fault.empty() && (method != "tools/call" || !isId(member(request, "id")))) {
    throw RpcError{kParseError, message.fault};
  }
  if (request.is_array()) {
    throw RpcError{kInvalidRequest, "Batches are not supported. Send each request by itself."};
  }
  // We ask nothing, and to answer a stray response could start an endless exchange.
  if (method.empty() && (request.contains("result") || request.contains("error"))) return Ignore{};
  if (method.empty() || textMember(request, "jsonrpc") != "2.0") {
    throw RpcError{kInvalidRequest, R"(A request is an object with "jsonrpc":"2.0" and a method)"};
  }
  Json params = takeMember(request, "params");
  if (!request.contains("id")) {
    if (mirror && !mirror->version.empty()) caller.era = eraOfVersion(mirror->version);
    return notify(method, params);
  }
  if (!isId(request["id"]))
    throw RpcError{kInvalidRequest, "id must be a number or a short string"};
  if (!params.is_object() && !params.is_null()) {
    throw RpcError{kInvalidParams, "params must be an object"};
  }
  if (mirror) checkMirror(*mirror, method, params);
  caller.era = eraOf(method, params, mirror ? mirror->version : "");
  if (method != "tools/call") return answer(caller, method, params, offer);
  return ToolRequest{caller, std::string(textMember(params, "name")),
                     takeMember(params, "arguments"), message.fault};
}

std::string startToolResult(const Caller& caller, bool isError) {
  return startResult(caller) + (isError ? R"("isError":true,"content":)" : R"("content":)");
}

void appendBlock(std::string& json, const Reply& reply) {
  if (!reply.media) {
    appendQuoted(json += R"({"type":"text","text":)", reply.text());
    json += '}';
    return;
  }
  const auto& [mimeType, uri] = *reply.media;
  const std::string_view kind = mimeType.substr(0, mimeType.find('/'));
  if (kind == "image" || kind == "audio") {
    json +=
        fmt::format(R"({{"type":"{}","mimeType":"{}","data":"{}"}})", kind, mimeType, reply.text());
  } else {
    json += fmt::format(
        R"({{"type":"resource","resource":{{"uri":"{}","mimeType":"{}","blob":"{}"}}}})", uri,
        mimeType, reply.text());
  }
}

}  // namespace

Outcome dispatch(Message message, const Offer& offer, const std::optional<Mirror>& mirror) {
  Caller caller;
  if (const Json& id = member(message.value, "id"); isId(id)) caller.id = id.dump();
  try {
    return route(message, caller, offer, mirror);
  } catch (const RpcError& failure) {
    Json error = {{"code", failure.code}, {"message", failure.message}};
    if (!failure.data.is_null()) error["data"] = failure.data;
    return Response{
        fmt::format(R"({{"jsonrpc":"2.0","id":{},"error":{}}})", caller.id, error.dump()),
        failure.code, caller.era};
  }
}

Outcome dispatch(Message message, bool writable) {
  const auto offer = [&](const Tool& tool) { return writable || tool.effect == Effect::Reads; };
  return dispatch(std::move(message), offer, std::nullopt);
}

void appendBlocks(std::string& json, const Reply& reply) {
  appendBlock(json += '[', reply);
  if (!reply.notes.empty()) {
    appendBlock(json += ',', {fmt::to_string(fmt::join(reply.notes, "\n"))});
  }
  json += ']';
}

std::string toolResponse(const Caller& caller, const Reply& reply) {
  std::string json = startToolResult(caller, reply.isError);
  appendBlocks(json, reply);
  json += "}}";
  return json;
}

std::string toolResponse(const Caller& caller, std::string_view blocks, bool isError) {
  return fmt::format("{}{}}}}}", startToolResult(caller, isError), blocks);
}

}  // namespace netbridge::mcp
