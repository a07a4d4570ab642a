#include "netbridge/protocol/mcp/dispatcher.h"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "netbridge/protocol/json_text.h"
#include "netbridge/protocol/mcp/tools.h"
#include "netbridge/protocol/tool_call.h"
#include "policy/base64.h"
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
constexpr size_t kMaxBatch = 100;

struct RpcError {
  ErrorCode code;
  std::string message;
  json::object data;
};

const Version* findVersion(std::string_view name) {
  const auto* found = std::ranges::find(kVersions, name, &Version::name);
  return found == std::end(kVersions) ? nullptr : found;
}

json::array supportedVersions() {
  json::array names;
  for (const Version& version : kVersions) names.emplace_back(version.name);
  return names;
}

json::object describeServer(const Offer& offer) {
  const bool writable = std::ranges::any_of(
      tools(), [&](const Tool& tool) { return tool.effect != Effect::Reads && offer(tool); });
  return {{"capabilities", json::object{{"tools", json::object()}}},
          {"instructions",
           fmt::format("These tools {} one project folder. Paths may be relative to it.",
                       writable ? "read and change" : "read, but cannot change,")}};
}

json::object initialize(const json::value& params, const Offer& offer) {
  const Version* version = findVersion(textField(params, "protocolVersion"));
  if (version == nullptr || version->era != Era::Handshake) {
    version = std::ranges::find(kVersions, Era::Handshake, &Version::era);
  }
  json::object result = describeServer(offer);
  result["protocolVersion"] = version->name;
  result["serverInfo"] = json::parse(kServerInfo);
  return result;
}

json::object discover(const json::value&, const Offer& offer) {
  json::object result = describeServer(offer);
  result["supportedVersions"] = supportedVersions();
  return result;
}

json::object describe(const Tool& tool) {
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

json::object listTools(const json::value&, const Offer& offer) {
  json::array listed;
  for (const Tool& tool : tools()) {
    if (offer(tool)) listed.push_back(describe(tool));
  }
  return {{"tools", std::move(listed)}};
}

struct Method {
  std::string_view name;
  Era era;
  json::object (*answer)(const json::value& params, const Offer& offer);
};

// Besides tools/call, which both eras have.
constexpr Method kMethods[] = {
    {"initialize", Era::Handshake, initialize},
    {"ping", Era::Handshake, [](const json::value&, const Offer&) { return json::object(); }},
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
Era eraOf(std::string_view method, const json::value& params, std::string_view announced) {
  const json::value& meta = field(params, "_meta");
  if (field(meta, kVersionKey).is_null() && method != "server/discover" &&
      (announced.empty() || eraOfVersion(announced) == Era::Handshake)) {
    return Era::Handshake;
  }
  if (!field(meta, kVersionKey).is_string()) {
    throw RpcError{kInvalidParams, fmt::format("_meta must have the string {}", kVersionKey)};
  }
  const Era era = eraOfVersion(textField(meta, kVersionKey));
  if (era == Era::Stateless && !field(meta, kCapabilitiesKey).is_object()) {
    throw RpcError{kInvalidParams, fmt::format("_meta must have the object {}", kCapabilitiesKey)};
  }
  return era;
}

/// The stateless era demands each header that has a value in the message to repeat.
void checkMirror(const Mirror& mirror, std::string_view method, const json::value& params) {
  const std::string_view version = textField(field(params, "_meta"), kVersionKey);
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
  const std::string_view name = method == "tools/call" ? textField(params, "name") : "";
  const bool encoded = mirror.name == fmt::format("=?base64?{}?=", policy::toBase64(name));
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

Response answer(const Caller& caller, std::string_view name, const json::value& params,
                const Offer& offer) {
  for (const Method& method : kMethods) {
    if (method.name != name || method.era != caller.era) continue;
    json::object result = method.answer(params, offer);
    if (caller.era == Era::Stateless) {
      // The same command may serve other tools the next time that it is started.
      result["ttlMs"] = 0;
      result["cacheScope"] = "private";
    }
    const json::value* named = result.if_contains("protocolVersion");
    return {.json = startResult(caller) + json::serialize(result).substr(1) + "}",
            .agreed = named == nullptr ? "" : findVersion(named->as_string())->name};
  }
  throw RpcError{kMethodNotFound,
                 fmt::format("Method not found: {}", policy::clipUtf8(name, kMaxEcho))};
}

bool isId(const json::value& id) {
  return id.is_number() || (id.is_string() && id.get_string().size() <= kMaxEcho);
}

Caller callerOf(const json::value& request) {
  const json::value& id = field(request, "id");
  return {isId(id) ? json::serialize(id) : ""};
}

// JSON-RPC has a null for an id that is not known, but MCP's schema and clients take none.
Response errorResponse(const Caller& caller, const RpcError& failure) {
  json::object error = {{"code", static_cast<int>(failure.code)}, {"message", failure.message}};
  if (!failure.data.empty()) error["data"] = failure.data;
  const std::string id = caller.id.empty() ? "" : fmt::format(R"("id":{},)", caller.id);
  return {fmt::format(R"({{"jsonrpc":"2.0",{}"error":{}}})", id, json::serialize(error)),
          failure.code, caller.era};
}

Outcome notify(std::string_view method, const json::value& params) {
  const json::value& id = field(params, "requestId");
  if (method == "notifications/cancelled" && isId(id)) return Cancellation{json::serialize(id)};
  return Ignore{};
}

Outcome route(Message& message, Caller& caller, const Offer& offer,
              const std::optional<Mirror>& mirror) {
  json::value& request = message.value;
  const std::string_view method = textField(request, "method");
  if (!message.fault.empty() && (method != "tools/call" || !isId(field(request, "id")))) {
    throw RpcError{kParseError, message.fault};
  }
  if (request.is_array()) {
    throw RpcError{
        kInvalidRequest,
        fmt::format(
            "Batches are taken only under {}, with 1 to {} messages. Send each request by itself.",
            kBatchVersion, kMaxBatch)};
  }
  // We ask nothing, and to answer a stray response could start an endless exchange.
  if (method.empty() && (hasField(request, "result") || hasField(request, "error")))
    return Ignore{};
  if (method.empty() || textField(request, "jsonrpc") != "2.0") {
    throw RpcError{kInvalidRequest, R"(A request is an object with "jsonrpc":"2.0" and a method)"};
  }
  json::value params = takeField(request, "params");
  if (!hasField(request, "id")) {
    if (mirror && !mirror->version.empty()) caller.era = eraOfVersion(mirror->version);
    return notify(method, params);
  }
  if (!isId(field(request, "id")))
    throw RpcError{kInvalidRequest, "id must be a number or a short string"};
  if (!params.is_object() && !params.is_null()) {
    throw RpcError{kInvalidParams, "params must be an object"};
  }
  if (mirror) checkMirror(*mirror, method, params);
  caller.era = eraOf(method, params, mirror ? mirror->version : "");
  if (method != "tools/call") return answer(caller, method, params, offer);
  const std::string name(textField(params, "name"));
  if (message.fault.empty() && std::ranges::count(tools(), name, &Tool::name) == 0) {
    caller.unknownTool = describeUnknownTool(name, tools(), offer);
  }
  return ToolRequest{caller, name, takeField(params, "arguments"), message.fault};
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
  Caller caller = callerOf(message.value);
  try {
    return route(message, caller, offer, mirror);
  } catch (const RpcError& failure) {
    return errorResponse(caller, failure);
  }
}

Outcome dispatch(Message message, bool writable) {
  return dispatch(std::move(message), offerWhere(writable), std::nullopt);
}

bool isBatch(const Message& message, std::string_view version) {
  const json::array* members = message.value.if_array();
  return members != nullptr && message.fault.empty() && version == kBatchVersion &&
         !members->empty() && members->size() <= kMaxBatch;
}

std::vector<Outcome> dispatchBatch(Message batch, const Offer& offer,
                                   const std::optional<Mirror>& mirror) {
  std::vector<Outcome> outcomes;
  for (json::value& member : batch.value.as_array()) {
    const std::string_view version =
        textField(field(field(member, "params"), "_meta"), kVersionKey);
    if (textField(member, "method") == "initialize" ||
        (!version.empty() && version != kBatchVersion)) {
      outcomes.emplace_back(
          errorResponse(callerOf(member),
                        {kInvalidRequest, "A batch cannot hold this request; send it by itself"}));
    } else {
      outcomes.push_back(dispatch({std::move(member)}, offer, mirror));
    }
  }
  return outcomes;
}

void appendBlocks(std::string& json, const Reply& reply) {
  appendBlock(json += '[', reply);
  if (!reply.notes.empty()) {
    appendBlock(json += ',', {fmt::to_string(fmt::join(reply.notes, "\n"))});
  }
  json += ']';
}

std::string toolResponse(const Caller& caller, const Reply& reply) {
  if (!caller.unknownTool.empty()) return toolResponse(caller, "", true);
  std::string json = startToolResult(caller, reply.isError);
  appendBlocks(json, reply);
  json += "}}";
  return json;
}

std::string toolResponse(const Caller& caller, std::string_view blocks, bool isError) {
  if (!caller.unknownTool.empty()) {
    return errorResponse(caller, {kInvalidParams, caller.unknownTool}).json;
  }
  return fmt::format("{}{}}}}}", startToolResult(caller, isError), blocks);
}

}  // namespace netbridge::mcp
