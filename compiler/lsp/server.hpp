// `hlsc lsp`.
#pragma once

namespace hlsc::lsp {

/// Serves one editor until it exits, and says whether it shut the server down first. Call it inside
/// run_with_large_stack.
bool serve(int input, int output);

} // namespace hlsc::lsp
