#include "codegen/codegen.hpp"

#include "codegen/entry_points.hpp"
#include "codegen/kernel_module.hpp"
#include "codegen/machine.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace hlsc {

namespace {

/// ptxas 13.0 negates a 16-bit register in 32 bits and skips the wrap, so that -32768 comes out as 32768 when widened.
/// It gets these forms right.
std::string with_wrapping_negation(const std::string& ptx) {
    const llvm::Regex negation("^\t(neg\\.s16 \t(%[a-z0-9]+),|sub\\.s16 \t(%[a-z0-9]+), 0,) (%[a-z0-9]+);$");
    const llvm::Regex magnitude("^\tabs\\.s16 \t(%[a-z0-9]+), (%[a-z0-9]+);$");
    std::string result;
    for (const llvm::StringRef text : llvm::split(llvm::StringRef(ptx).rtrim(), '\n')) {
        std::string line = text.str();
        if (text.contains(".s16")) {
            line = negation.sub("\tmul.lo.s16 \t\\2\\3, \\4, -1;", line);
            line = magnitude.sub(
                "\t{ .reg .b32 wide; cvt.s32.s16 wide, \\2; abs.s32 wide, wide; cvt.u16.u32 \\1, wide; }", line);
        }
        result += line + "\n";
    }
    return result;
}

/// So that an object does not change with its source's layout.
std::string without_source_lines(const std::string& ptx) {
    std::string result;
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(ptx).rtrim(), '\n'))
        if (!line.starts_with("\t.loc\t") && !line.starts_with("\t.file\t")) result.append(line).push_back('\n');
    return result;
}

/// The kernels for one GPU.
struct DeviceCode {
    DeviceCode(const Target& target, llvm::Module& host, const Sources& sources)
        : gpu(Machine::gpu(target)), module(gpu.make_module(host.getContext())), kernels(*module, sources),
          table(declare_kernel_table(host)) {}

    std::string finish(bool embeds_lines) {
        kernels.lines().finish();
        gpu.optimize(*module);
        kernels.size_shared_memory();
        std::string ptx = with_wrapping_negation(gpu.assembly(*module));
        define_kernel_table(*table, embeds_lines ? ptx : without_source_lines(ptx), kernels.names());
        return ptx;
    }

    Machine gpu;
    std::unique_ptr<llvm::Module> module;
    KernelModule kernels;
    llvm::GlobalVariable* table;
};

} // namespace

Code generate_code(const std::vector<const Lowered*>& pipelines, const Sources& sources, const Target& target,
                   CodeRequest request) {
    llvm::LLVMContext context;
    context.setDiscardValueNames(!request.llvm);
    const Machine host = Machine::host(target);
    const std::unique_ptr<llvm::Module> module = host.make_module(context);
    const auto lines = target.has_line_table ? std::make_unique<LineTable>(*module, sources) : nullptr;
    std::map<int, DeviceCode, std::greater<>> devices;
    std::vector<Form> forms;
    for (size_t i = 0; i < pipelines.size(); ++i) {
        const Lowered& lowered = *pipelines[i];
        DeviceCode& device =
            devices.try_emplace(lowered.target.compute_capability, lowered.target, *module, sources).first->second;
        forms.push_back({{lowered, *module, device.kernels, lines.get()}, device.table});
        if (i + 1 < pipelines.size() && pipelines[i + 1]->pipeline.name == lowered.pipeline.name) continue;
        emit_algorithm(forms);
        if (request.declared_ranges) emit_declared_ranges(forms[0].unit);
        forms.clear();
    }
    if (lines) lines->finish();

    Code code;
    if (target.device == Device::Cuda)
        for (auto& [capability, device] : devices)
            code.ptx = device.finish(target.has_line_table || request.embeds_kernel_lines);
    host.optimize(*module);
    if (request.llvm) llvm::raw_string_ostream(code.llvm) << *module;
    if (request.assembly) code.assembly = host.assembly(*llvm::CloneModule(*module));
    if (request.object) code.object = host.object(*module);
    return code;
}

} // namespace hlsc
