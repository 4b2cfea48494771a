#include "plugins/report/page.hpp"

asm(".pushsection .rodata\n"
    "vega_report_page:\n"
    ".incbin \"" VEGA_PAGE
    "\"\n"
    ".byte 0\n"
    ".popsection\n");
extern "C" __attribute__((visibility("hidden"))) const char vega_report_page[];

namespace vega::report {

std::string_view page() { return vega_report_page; }

}  // namespace vega::report
