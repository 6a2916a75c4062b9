#include "syntax/ast.hpp"

#include <algorithm>

namespace hlsc::ast {

std::string File::documentation(Span item) const {
    std::string text;
    for (const Comment& comment : std::ranges::equal_range(comments, item.begin, {}, &Comment::next_token)) {
        if (!comment.text.starts_with("///") || comment.text.starts_with("////")) continue;
        if (!text.empty()) text += '\n';
        text += comment.text.substr(comment.text.starts_with("/// ") ? 4 : 3);
    }
    return text;
}

const Expr& without_parentheses(const Expr& e) {
    const auto* group = std::get_if<Group>(&e.node);
    return *(group != nullptr ? group->innermost : &e);
}

} // namespace hlsc::ast
