// Generated source as a tree, whose nodes say how they may be simplified.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hlsc::fuzz {

/// Parts are given in braces, which are evaluated in order, so a seed gives the same program under every C++ compiler.
struct Text {
    Text() = default;
    Text(std::string word) : word(std::move(word)) {}
    Text(const char* word) : word(word) {}
    Text(int64_t number) : word(std::to_string(number)) {}

    std::string word; ///< comes before the parts
    std::vector<Text> parts;
    std::string sort;                    ///< a node inside it of the same sort may take its place
    std::optional<std::string> simplest; ///< and so may this
    std::string owner;                   ///< the func or parameter that it declares or schedules
    std::vector<std::string> doubts;     ///< the codes that this line may rightly be refused with
};

Text sequence(std::vector<Text> parts);
Text removable(std::vector<Text> parts);
Text replaceable(std::string sort, std::string simplest, std::vector<Text> parts);
Text owned_by(std::string owner, Text text);
/// With commas between them.
Text listed(const std::vector<Text>& items);

std::string to_string(const Text& text);
/// The node with doubts that holds the byte at `offset` of the text's string, or null.
Text* doubted_at(Text& text, size_t offset);

} // namespace hlsc::fuzz
