#include "codegen/line_table.hpp"

#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace hlsc {

std::string plain_name(std::string text, std::string_view also_allowed) {
    constexpr size_t longest_name = 64;
    std::ranges::replace_if(
        text, [&](char c) { return !llvm::isAlnum(c) && also_allowed.find(c) == std::string_view::npos; }, '_');
    return text.substr(0, longest_name);
}

LineTable::LineTable(llvm::Module& module, const Sources& sources)
    : sources_(sources), is_for_ptx_(module.getTargetTriple().isNVPTX()),
      builder_(std::make_unique<llvm::DIBuilder>(module)) {
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
    builder_->createCompileUnit(llvm::DISourceLanguageName(llvm::dwarf::DW_LANG_C), file(0), "hlsc", true, "", 0, "",
                                is_for_ptx_ ? llvm::DICompileUnit::DebugDirectivesOnly
                                            : llvm::DICompileUnit::FullDebug);
}

LineTable::~LineTable() = default;

llvm::DIFile* LineTable::file(uint32_t number) {
    const std::string& path = sources_[number].path;
    if (is_for_ptx_) return builder_->createFile(plain_name(llvm::sys::path::filename(path).str(), ".-"), "");
    llvm::SmallString<0> folder;
    std::ignore = llvm::sys::fs::current_path(folder);
    return builder_->createFile(path, folder);
}

void LineTable::add_function(llvm::Function* function, Span span) {
    const auto [line, column] = sources_.position(span);
    function->setSubprogram(
        builder_->createFunction(file(span.file), function->getName(), "", file(span.file), is_for_ptx_ ? 0 : line,
                                 builder_->createSubroutineType(builder_->getOrCreateTypeArray({})),
                                 is_for_ptx_ ? 0 : line, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
}

llvm::DebugLoc LineTable::location(llvm::Function* function, Span span) {
    const auto [line, column] = sources_.position(span);
    llvm::DIScope* scope = builder_->createLexicalBlockFile(function->getSubprogram(), file(span.file));
    return llvm::DILocation::get(function->getContext(), line, column, scope);
}

void LineTable::finish() { builder_->finalize(); }

} // namespace hlsc
