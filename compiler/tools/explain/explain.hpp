// `hlsc explain`: what a schedule made of an algorithm, and why.
#pragma once

#include "tools/arguments.hpp"
#include "tools/compile.hpp"

namespace hlsc {

struct ExplainOptions {
    std::vector<std::string> gpus; ///< as `sm_80`
    std::string ptxas;             ///< where to look for it last
    bool simulate = false;         ///< HLS_CUDA_DRIVER must name the simulator
};

std::string explain(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given> given,
                    const ExplainOptions& options);

} // namespace hlsc
