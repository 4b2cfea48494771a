# Completion for vega in fish. vega itself says what may come next.

function __vega_lines
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l begun (commandline --current-token --cut-at-cursor | string unescape)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    type --query $program; and $program --complete $words[2..] "$begun" 2>/dev/null
end

complete --command vega --no-files --arguments '(__vega_lines)[2..]'
complete --command vega --force-files --condition 'contains files (__vega_lines)[1]'
