// JSON-RPC and the protocol's life cycle. One thread answers in order, and compiles while nothing is waiting.
#include "lsp/server.hpp"

#include "lsp/session.hpp"
#include "lsp/transport.hpp"

#include <fmt/core.h>

namespace hlsc::lsp {
namespace {

enum ErrorCode : int32_t {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    InternalError = -32603,
    ServerNotInitialized = -32002,
    RequestFailed = -32803,
};

Json error(int code, const std::string& message) { return {{"error", {{"code", code}, {"message", message}}}}; }

class Server {
public:
    Server(int input, int output)
        : transport_(input, output), session_([this](const std::string& method, Json parameters) {
              send({{"method", method}, {"params", std::move(parameters)}});
          }) {}

    bool run() {
        while (const std::optional<std::string> body = transport_.receive()) {
            const Json message = Json::parse(*body, [](int depth, auto, auto&) { return depth < deepest; }, false);
            const Json method = message.is_object() ? message.value("method", Json()) : Json();
            if (method == "exit") break;
            if (!message.is_object())
                reply(nullptr,
                      error(message.is_discarded() ? ParseError : InvalidRequest, "a message is a JSON object"));
            else if (method.is_string())
                dispatch(method, message);
            else if (!message.contains("result") && !message.contains("error"))
                reply(message.value("id", Json()), error(InvalidRequest, "a request has a method"));
            if (stage_ == Stage::Running)
                log(guarded([&] {
                    session_.publish([&] { return transport_.has_input(); });
                    return Json();
                }));
        }
        return stage_ == Stage::ShutDown;
    }

private:
    enum class Stage : uint8_t { Starting, Running, ShutDown };
    static constexpr int deepest = 256; ///< what lies deeper in a message is dropped

    void send(Json message) const {
        message["jsonrpc"] = "2.0";
        transport_.send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
    }
    void reply(const Json& id, Json outcome) const {
        outcome["id"] = id;
        send(std::move(outcome));
    }
    /// What has no reply goes to the editor's log, if it failed.
    void log(const Json& outcome) const {
        if (outcome.contains("error") && outcome["error"]["code"] != MethodNotFound && stage_ == Stage::Running)
            send(
                {{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", outcome["error"]["message"]}}}});
    }

    static Json guarded(const std::function<Json()>& work) {
        try {
            return work();
        } catch (const Json::exception& problem) {
            return error(InvalidParams, problem.what());
        } catch (const std::runtime_error& problem) {
            return error(RequestFailed, problem.what());
        } catch (const std::exception& problem) {
            return error(InternalError, fmt::format("internal error: {}", problem.what()));
        }
    }

    void dispatch(const std::string& method, const Json& message) {
        const Json outcome = guarded([&] { return answer(method, message.value("params", Json::object())); });
        message.contains("id") ? reply(message["id"], outcome) : log(outcome);
    }

    Json answer(const std::string& method, const Json& parameters) {
        if (stage_ == Stage::ShutDown) return error(InvalidRequest, "the server has shut down");
        if (stage_ == Stage::Running && method == "initialize") return error(InvalidRequest, "the server has started");
        if (stage_ == Stage::Starting && method != "initialize")
            return error(ServerNotInitialized, "send initialize first");
        if (method == "shutdown") session_.publish([] { return false; }); // a script may send everything at once
        const std::optional<Json> result =
            method == "shutdown" ? std::optional(Json()) : session_.handle(method, parameters);
        if (!result) return error(MethodNotFound, "unknown method " + method);
        stage_ = method == "shutdown" ? Stage::ShutDown : Stage::Running;
        return {{"result", *result}};
    }

    Transport transport_;
    Session session_;
    Stage stage_ = Stage::Starting;
};

} // namespace

bool serve(int input, int output) { return Server(input, output).run(); }

} // namespace hlsc::lsp
