// The short way into a pipeline's body, for buffers that need nothing done to them.
#pragma once

#include "codegen/emitter.hpp"

namespace hlsc {

struct PipelineFunctions {
    llvm::Function* check;
    llvm::Function* regions;
    std::vector<llvm::Function*> bodies; ///< the first, then each variant's
};

/// Fills in hls_pipeline_t's `run_directly`, with the types, ranks and strides as constants.
void emit_direct_call(llvm::Function* function, const Lowered& lowered, const PipelineFunctions& functions);

} // namespace hlsc
