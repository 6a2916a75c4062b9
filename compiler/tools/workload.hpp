// The call that `bench` and `tune` time.
#pragma once

#include "tools/arguments.hpp"
#include "tools/executable.hpp"

namespace hlsc {

class Workload {
public:
    /// What was not given is made up. On a GPU the buffers stay resident, and the simulator is refused.
    Workload(const Algorithm& algorithm, std::vector<Given> given);

    const Arguments& arguments() const { return arguments_; }
    /// Throws if a call fails.
    double seconds_for(const Executable& executable, int64_t calls);

private:
    DataFiles files_;
    Arguments arguments_;
    std::unique_ptr<PackedArguments> packed_;
};

} // namespace hlsc
