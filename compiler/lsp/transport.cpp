#include "lsp/transport.hpp"

#include "tools/errors.hpp"

#include <cerrno>
#include <cstring>
#include <poll.h>
#include <unistd.h>

namespace hlsc::lsp {
namespace {

constexpr size_t longest_header = 4096;
constexpr size_t largest_message = size_t{64} << 20;

} // namespace

bool Transport::read_more() {
    char bytes[1 << 16];
    const ssize_t count = TEMP_FAILURE_RETRY(read(input_, bytes, sizeof bytes));
    if (count < 0) fail("cannot read from the editor: {}", std::strerror(errno));
    pending_.append(bytes, count);
    return count > 0;
}

std::optional<std::string> Transport::receive() {
    constexpr std::string_view blank_line = "\r\n\r\n";
    constexpr const char* field = "Content-Length:";
    while (pending_.find(blank_line) == std::string::npos && pending_.size() < longest_header)
        if (!read_more()) return std::nullopt;
    const size_t end = pending_.find(blank_line);
    const std::string header = end < longest_header ? pending_.substr(0, end) : "";
    const char* found = strcasestr(header.c_str(), field);
    if (found == nullptr) fail("a message has no Content-Length; `hlsc lsp` is for an editor to start");
    const size_t length = std::strtoull(found + std::strlen(field), nullptr, 10);
    if (length > largest_message) fail("a message passes the limit of {} MiB", largest_message >> 20);

    const size_t start = end + blank_line.size();
    while (pending_.size() < start + length)
        if (!read_more()) return std::nullopt;
    std::string body = pending_.substr(start, length);
    pending_.erase(0, start + length);
    return body;
}

bool Transport::has_input() const {
    pollfd input{input_, POLLIN, 0};
    return !pending_.empty() || (poll(&input, 1, 0) > 0 && (input.revents & POLLIN) != 0);
}

void Transport::send(const std::string& body) const {
    const std::string message = fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
    for (size_t sent = 0; sent < message.size();) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(output_, message.data() + sent, message.size() - sent));
        if (count < 0) fail("cannot write to the editor: {}", std::strerror(errno));
        sent += count;
    }
}

} // namespace hlsc::lsp
