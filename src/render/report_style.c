/* The page's style. Every rule is under .fdiv, so that it leaves a notebook's own alone. The sides
 * differ in hue for any kind of colour vision, and in fill too. */
#include "render/report.h"

#include "base/numeric.h"

/* clang-format off */
static const char *const rules[] = {
    ".fdiv,.fdiv-page{--page:#f6f7f9;--card:#fff;--ink:#1a2029;--dim:#5b6574;--line:#e0e4ea;"
        "--p:#b8500a;--q:#2565b8;--bar:#667389;--bad:#b3261e;--warn:#8a5a00;--good:#19703d;"
        "color-scheme:light;background:var(--page);color:var(--ink)}",
    "@media screen and (prefers-color-scheme:dark){.fdiv,.fdiv-page{--page:#12151a;--card:#1b2027;"
        "--ink:#e6e9ee;--dim:#9ba6b6;--line:#2e3641;--p:#f5a05a;--q:#74b0f7;--bar:#8f9db3;"
        "--bad:#ff8f85;--warn:#ecc160;--good:#6fd397;color-scheme:dark}}",
    ".fdiv-page{margin:0}",
    ".fdiv{box-sizing:border-box;max-width:1120px;margin:0 auto;padding:28px 20px 40px;"
        "font:15px/1.45 system-ui,-apple-system,'Segoe UI',Roboto,sans-serif;"
        "font-variant-numeric:tabular-nums;overflow-wrap:anywhere;print-color-adjust:exact}",
    ".fdiv *{box-sizing:border-box;margin:0;min-width:0}",
    ".fdiv h1{font-size:30px;line-height:1.2;margin:4px 0 8px;letter-spacing:-.01em}",
    ".fdiv h1::before{content:'';display:inline-block;width:.5em;height:.5em;border-radius:50%;"
        "margin:0 .4em .08em 0;background:var(--tone)}",
    ".fdiv h2{font-size:19px;margin:34px 0 2px}",
    ".fdiv h2+p,.fdiv .legend{color:var(--dim);font-size:14px;margin-bottom:12px}",
    ".fdiv .legend{margin-top:16px}",
    ".fdiv code{font:.92em ui-monospace,Menlo,Consolas,monospace;background:var(--line);"
        "color:inherit;padding:0 4px;border-radius:4px}",
    ".fdiv summary{cursor:pointer}.fdiv summary h2{display:inline}.fdiv .folded{margin-top:34px}",
    ".fdiv h3{font-size:16px;line-height:1.3}",
    ".fdiv a{color:inherit;text-decoration:none}.fdiv a:hover{text-decoration:underline}",
    ".fdiv .bad,.fdiv .failed{--tone:var(--bad)}.fdiv .warn,.fdiv .undecided{--tone:var(--warn)}"
        ".fdiv .good,.fdiv .passed{--tone:var(--good)}",
    ".fdiv .p{color:var(--p)}.fdiv .q{color:var(--q)}.fdiv .dim{color:var(--dim)}",
    ".fdiv .small{font-size:13px}",
    ".fdiv .sides{display:flex;flex-wrap:wrap;gap:4px 24px;margin:12px 0 18px}",
    ".fdiv .key{display:inline-block;padding:0 6px;border:1.5px solid;border-radius:5px;"
        "margin-right:7px;font-size:13px;text-align:center}",
    ".fdiv .tiles,.fdiv .cards{display:grid;gap:12px}",
    ".fdiv .tiles{grid-template-columns:repeat(auto-fit,minmax(220px,1fr))}",
    ".fdiv .cards{grid-template-columns:repeat(auto-fill,minmax(min(300px,100%),1fr))}",
    ".fdiv .box{background:var(--card);border:1px solid var(--line);border-radius:10px;"
        "padding:14px 16px;break-inside:avoid}",
    ".fdiv .banner{margin-bottom:12px;border-left:5px solid var(--tone)}",
    ".fdiv .banner h2{margin:0 0 2px;color:var(--tone)}.fdiv .banner h2+p{margin-bottom:4px}",
    ".fdiv .tiles h3{font-size:14px;font-weight:500}",
    ".fdiv .tiles b{display:block;font-size:26px;line-height:1.4}",
    ".fdiv .tiles p,.fdiv .tiles span{color:var(--dim);font-size:13px;font-weight:400}",
    ".fdiv .tiles a{text-decoration:underline}",
    ".fdiv article{display:flex;flex-direction:column}",
    ".fdiv article header{display:flex;justify-content:space-between;align-items:start;gap:8px}",
    ".fdiv .tag{flex:none;padding:0 8px;border:1px solid;border-radius:10px;font-size:12px;"
        "color:var(--tone)}",
    ".fdiv ul{padding:0 0 0 18px}.fdiv li::marker{color:var(--dim)}",
    ".fdiv .changes{margin-top:10px;font-size:14px;text-wrap:pretty}",
    ".fdiv .notes{font-size:14px}.fdiv .notes li+li{margin-top:4px}",
    ".fdiv .sentence::first-letter{text-transform:uppercase}",
    ".fdiv svg{display:block;width:100%;overflow:visible}",
    ".fdiv path{vector-effect:non-scaling-stroke;stroke-linejoin:round}",
    ".fdiv .plot{height:104px;margin-top:12px;border-bottom:1px solid var(--dim)}",
    ".fdiv .plot path{fill:currentColor;stroke:currentColor}",
    ".fdiv .plot .q{fill-opacity:.3;stroke-width:1}.fdiv .plot .p{fill-opacity:.12;stroke-width:2}",
    ".fdiv .ticks{position:relative;height:20px;font-size:12px;color:var(--dim)}",
    ".fdiv .ticks span{position:absolute;top:3px;transform:translateX(-50%);white-space:nowrap}",
    ".fdiv .ticks .first{transform:translateX(-25%)}.fdiv .ticks .last{transform:translateX(-75%)}",
    ".fdiv .ranks{height:34px;margin-top:8px}",
    ".fdiv .rank{fill:var(--bar);fill-opacity:.5}",
    ".fdiv .level{stroke:var(--ink);stroke-dasharray:3 3}",
    ".fdiv .under{display:flex;justify-content:space-between;font-size:12px;color:var(--dim)}",
    ".fdiv .bars{display:grid;grid-template-columns:fit-content(38%) 1fr auto auto;gap:5px 8px;"
        "align-items:center;margin-top:12px;font-size:13px;min-height:124px;"
        "align-content:center}",
    ".fdiv .bars .label{overflow:hidden;text-overflow:ellipsis;white-space:nowrap}",
    ".fdiv .bars>.p,.fdiv .bars>.q{text-align:right;white-space:nowrap}",
    ".fdiv .bars i{display:block;height:7px;margin:1px 0;border-radius:0 2px 2px 0;"
        "background:currentColor}",
    ".fdiv .grids{display:grid;grid-template-columns:1fr 1fr;gap:14px;margin:10px 0 6px}",
    ".fdiv .grids svg{fill:currentColor;border:solid var(--line);border-width:0 0 1px 1px}",
    ".fdiv figcaption{text-align:center;font-weight:600;font-size:14px;margin-top:3px}",
    ".fdiv .ranking{padding:4px 16px}",
    ".fdiv .ranking>div{display:grid;grid-template-columns:17% 1fr 58px 58px 50%;gap:2px 14px;"
        "align-items:center;padding:7px 0;font-size:14px}",
    ".fdiv .ranking>div+div{border-top:1px solid var(--line)}",
    ".fdiv .ranking a{font-weight:600}.fdiv .ranking .dim a{font-weight:400}",
    ".fdiv .number{text-align:right;white-space:nowrap}",
    ".fdiv .gauge{position:relative;height:12px}",
    ".fdiv .gauge>*{position:absolute}",
    ".fdiv .gauge i{height:12px;border-radius:0 3px 3px 0;background:var(--tone,var(--bar));"
        "opacity:.55}",
    ".fdiv .gauge u{top:5px;height:2px;background:var(--ink)}",
    ".fdiv .scroll{overflow-x:auto;padding:4px 16px}",
    ".fdiv table{width:100%;border-collapse:collapse;font-size:13px;color:inherit}",
    ".fdiv th,.fdiv td{padding:6px 10px 6px 0;text-align:left;overflow-wrap:normal;"
        "background:var(--card)}",
    ".fdiv th{color:var(--dim);font-weight:500;vertical-align:bottom}",
    ".fdiv td{border-top:1px solid var(--line);white-space:nowrap}",
    ".fdiv h1.cause{font-size:25px;text-wrap:balance}.fdiv .lead{margin-bottom:12px}"
        ".fdiv .lead .plot{height:200px}.fdiv .lead .grids{width:min(100%,520px);margin:10px auto}"
        ".fdiv .segments{grid-template-columns:repeat(auto-fit,minmax(min(300px,100%),1fr))}"
        ".fdiv .tiles+.banner{margin-top:12px}"
        ".fdiv .shares{grid-template-columns:auto 1fr;min-height:0;gap:2px 8px}",
    ".fdiv .synthetic{display:flex;flex-wrap:wrap;gap:12px}.fdiv .synthetic figure{flex:0 1 356px}"
        ".fdiv .synthetic .tiles{flex:1 1 400px;"
        "grid-template-columns:repeat(auto-fit,minmax(min(280px,100%),1fr))}"
        ".fdiv .synthetic .banner{margin:0}",
    ".fdiv footer{margin-top:34px;font-size:13px;color:var(--dim)}",
    "@media (max-width:720px){.fdiv{padding:18px 12px}.fdiv h1{font-size:24px}"
        ".fdiv .tiles{grid-template-columns:1fr;gap:8px}.fdiv .tiles .box{padding:8px 16px}"
        ".fdiv .ranking>div{grid-template-columns:36% 1fr 50px 50px;gap:2px 8px}"
        ".fdiv .ranking .words{grid-column:1/-1;font-size:13px;color:var(--dim)}"
        ".fdiv .ranking .small .words{display:none}}",
};
/* clang-format on */

void fdiv_write_report_style(fdiv_writer *out)
{
    fdiv_write(out, "<style>\n");
    for (size_t i = 0; i < FDIV_COUNT(rules); i++)
        fdiv_writef(out, "%s\n", rules[i]);
    fdiv_write(out, "</style>\n");
}
