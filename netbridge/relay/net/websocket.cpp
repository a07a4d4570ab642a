#include "netbridge/relay/net/websocket.h"

#include <boost/beast/websocket/stream.hpp>

#include <algorithm>
#include <vector>

#include "netbridge/relay/net/far_engine.h"
#include "netbridge/relay/net/polling.h"

namespace netbridge::relay {
namespace {

namespace websocket = boost::beast::websocket;

/// The buffer grows from the first, and is kept between messages up to the second.
constexpr size_t kFirstBuffer = 512;
constexpr size_t kRestingBuffer = 8 << 10;
constexpr size_t kLargestRead = 256 << 10;

// The three steps by which a client that polls changes over.
constexpr std::string_view kProbe = "2probe";
constexpr std::string_view kProbeAnswer = "3probe";
constexpr std::string_view kUpgrade = "5";

class WebSocket final : public Connection, public Transport {
 public:
  WebSocket(std::shared_ptr<Site> site, std::shared_ptr<Stream> stream, std::string_view pollId)
      : Connection(std::move(site), std::move(stream)),
        webSocket_(this->stream()),
        polling_(Polling::find(this->site(), pollId)) {
    if (this->site().isFar(pollId)) {
      far_ = std::make_shared<FarEngine>(sharedSite(), std::string(pollId), *this);
    }
    // receivePiece() has the limits. Beast would apply one from before an admission.
    webSocket_.read_message_max(0);
    webSocket_.auto_fragment(false);
    webSocket_.set_option(websocket::stream_base::decorator([](websocket::response_type& response) {
      response.set(boost::beast::http::field::server, "jailbox-relay");
    }));
  }

  void start(const Address& client, const HttpRequest& upgrade) {
    // A successor is bounded as the engine is that it waits for.
    polling_ ? polling_->setSuccessor(weak_from_this()) : countAsStranger(client);
    closeAfter(bounds::kTimeToJoin);
    webSocket_.async_accept(upgrade, then([this, client] {
                              if (!polling_ && !far_) openEngine(client);
                              read();
                            }));
  }

  void wake() override {
    if (writing_ || isClosed() || !engine_ || engine_->nextPacket() == nullptr) return;
    write(*engine_->nextPacket(), [this] { engine_->takePacket(); });
  }

  void wrapUp() override { engine_ ? engine_->cut() : close(); }
  void release() override { close(); }
  uint64_t bytesSent() const override { return bytesTaken(); }

 private:
  // From here on, the engine counts as the stranger and has the deadlines.
  void openEngine(const Address& client) {
    countAsKnown();
    cancelDeadline();
    const auto engine =
        std::make_shared<Engine>(sharedSite(), client, *this, Engine::Start::WithWebSocket);
    engine_ = engine;
    engine->open();
  }

  void changeOver(std::string_view step) {
    if (step == kProbe && !std::exchange(probed_, true)) {
      // The client first finishes the request that it is sending.
      closeAfter(bounds::kTimeForUpload);
      const auto answer = [this, self = shared_from_this()] { write(kProbeAnswer, [] {}); };
      if (far_) return far_->hurry(answer);
      polling_->hurry();
      answer();
    } else if (step == kUpgrade && probed_ && far_) {
      // The answer says how much the client may send.
      isChangingOver_ = true;
      far_->takeOver([this, self = shared_from_this()] {
        isChangingOver_ = false;
        engine_ = far_;
        countAsKnown();
        cancelDeadline();
        read();
      });
    } else if (step == kUpgrade && probed_) {
      cancelDeadline();
      engine_ = polling_->engine();
      polling_->engine()->upgradeTo(*this);
      polling_.reset();
    } else {
      close();
    }
  }

  void write(std::string_view packet, ipc::Callback onWritten) {
    writing_ = true;
    webSocket_.async_write(asio::buffer(packet),
                           then([this, onWritten = std::move(onWritten)](size_t) {
                             writing_ = false;
                             onWritten();
                             wake();
                           }));
  }

  void read() {
    if (isClosed() || isChangingOver_) return;
    if (message_.size() == received_) {
      message_.resize(received_ + std::clamp(received_, kFirstBuffer, kLargestRead));
    }
    webSocket_.async_read_some(asio::buffer(message_) + received_,
                               then([this](size_t size) { receivePiece(size); }));
  }

  void receivePiece(size_t size) {
    if (engine_) engine_->noteHeard();
    received_ = engine_ && !engine_->isOpen() ? 0 : received_ + size;
    if (received_ > (engine_ ? engine_->largestMessage() : kProbe.size())) return close();
    if (webSocket_.is_message_done()) {
      const std::string_view message(message_.data(), std::exchange(received_, 0));
      if (webSocket_.got_text()) engine_ ? engine_->receive(message) : changeOver(message);
    }
    if (received_ == 0 && message_.size() > kRestingBuffer) message_ = std::vector<char>();
    holdIncoming(received_);
    read();
  }

  void closing() override {
    Connection::closing();
    if (engine_) engine_->close();
    if (far_) far_->close();
  }

  websocket::stream<Stream&, false> webSocket_;
  /// Until the client has changed over.
  std::shared_ptr<Polling> polling_;
  bool probed_ = false;
  /// In the place of that, if the client has polled at another relay.
  std::shared_ptr<FarEngine> far_;
  bool isChangingOver_ = false;
  std::shared_ptr<Speaker> engine_;
  bool writing_ = false;

  /// Its first `received_` bytes are the message so far.
  std::vector<char> message_;
  size_t received_ = 0;
};

}  // namespace

void serveWebSocket(std::shared_ptr<Site> site, std::shared_ptr<Stream> stream,
                    const Address& client, const HttpRequest& upgrade, std::string_view pollId) {
  std::make_shared<WebSocket>(std::move(site), std::move(stream), pollId)->start(client, upgrade);
}

}  // namespace netbridge::relay
