#include "text.hpp"

namespace hlsc::fuzz {

Text sequence(std::vector<Text> parts) {
    Text text;
    text.parts = std::move(parts);
    return text;
}

Text removable(std::vector<Text> parts) { return replaceable("", "", std::move(parts)); }

Text replaceable(std::string sort, std::string simplest, std::vector<Text> parts) {
    Text text = sequence(std::move(parts));
    text.sort = std::move(sort);
    text.simplest = std::move(simplest);
    return text;
}

Text owned_by(std::string owner, Text text) {
    text.owner = std::move(owner);
    return text;
}

Text listed(const std::vector<Text>& items) {
    Text list;
    for (const Text& item : items) {
        if (!list.parts.empty()) list.parts.emplace_back(", ");
        list.parts.push_back(item);
    }
    return list;
}

std::string to_string(const Text& text) {
    std::string result = text.word;
    for (const Text& part : text.parts) result += to_string(part);
    return result;
}

Text* doubted_at(Text& text, size_t offset) {
    if (!text.doubts.empty()) return &text;
    size_t start = text.word.size();
    for (Text& part : text.parts) {
        const size_t end = start + to_string(part).size();
        if (start <= offset && offset < end) return doubted_at(part, offset - start);
        start = end;
    }
    return nullptr;
}

} // namespace hlsc::fuzz
