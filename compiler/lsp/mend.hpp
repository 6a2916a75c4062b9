// Making a half-typed text parse.
#pragma once

#include <string>

namespace hlsc::lsp {

/// `text` with spaces in place of the statements that cannot be read, and with the `;` and `}` that it lacks in place
/// of white space or after its end. So whatever is left keeps its offset. Empty if it has too many errors.
std::string mended(std::string text);

} // namespace hlsc::lsp
