// Which line of the source each instruction comes from.
#pragma once

#include "support/source.hpp"

#include <llvm/IR/DebugLoc.h>
#include <memory>

namespace llvm {
class DIBuilder;
class DIFile;
class Function;
class Module;
} // namespace llvm

namespace hlsc {

/// On the host it becomes DWARF, for debuggers and profilers. In PTX it becomes `.loc` lines, for the simulator too.
class LineTable {
public:
    LineTable(llvm::Module& module, const Sources& sources);
    LineTable(const LineTable&) = delete;
    LineTable& operator=(const LineTable&) = delete;
    ~LineTable();

    void add_function(llvm::Function* function, Span span);
    llvm::DebugLoc location(llvm::Function* function, Span span);
    void finish();

private:
    llvm::DIFile* file(uint32_t number);

    const Sources& sources_;
    bool is_for_ptx_;
    std::unique_ptr<llvm::DIBuilder> builder_;
};

/// PTX allows fewer characters than a path or a func's name may have.
std::string plain_name(std::string text, std::string_view also_allowed);

} // namespace hlsc
