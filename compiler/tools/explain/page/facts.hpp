// What the page's script is told. types.d.ts describes it from the other side.
#pragma once

#include "tools/explain/sections.hpp"

#include <nlohmann/json.hpp>

namespace hlsc::page {

using Json = nlohmann::json;

/// What is left for the page's content, and what did not fit.
class Room {
public:
    /// Whether that many more bytes of funcs, loops or directives fit. `what` names them if not.
    bool fits(size_t bytes, const std::string& what);
    /// As much of the text as fits, in whole lines.
    std::string clip(std::string text, const std::string& what);
    void note_cut(const std::string& sentence);
    const std::vector<std::string>& cuts() const { return cuts_; }

private:
    size_t item_bytes_ = 1 << 20, text_bytes_ = 1 << 20;
    std::vector<std::string> cuts_;
};

/// The funcs, directives, loops and reports. An automatic schedule's text joins the `sources`.
Json facts_of(const Algorithm& algorithm, const Explanation& explanation, Sources& sources, Room& room);

} // namespace hlsc::page
