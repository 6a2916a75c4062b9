// The protocol's messages on a pair of file descriptors: headers, a blank line, and as many bytes as they say.
#pragma once

#include <optional>
#include <string>

namespace hlsc::lsp {

class Transport {
public:
    Transport(int input, int output) : input_(input), output_(output) {}

    /// Nothing at the end of the input. Throws if a header is wrong, since the next message cannot then be found.
    std::optional<std::string> receive();
    /// Whether `receive` has something to start on.
    bool has_input() const;
    void send(const std::string& body) const;

private:
    bool read_more();

    int input_, output_;
    std::string pending_;
};

} // namespace hlsc::lsp
