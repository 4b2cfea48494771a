# Completion for vega in bash. vega itself says what may come next.

_vega() {
  local words=() word glue= kind line
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    # Drops quotes and backslashes, and expands nothing.
    word=${word#[\"\']}
    IFS= read word <<<"${word%[\"\']}"
    # bash cuts words at these signs.
    if [[ $word == [=:] || $glue ]]; then words[-1]+=$word; else words+=("$word"); fi
    if [[ $word == [=:] ]]; then glue=yes; else glue=; fi
  done

  # Only what follows the last of them is replaced.
  local begun=${words[-1]##*[=:]}
  local lead=${words[-1]%"$begun"}
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do
      line=${line%%$'\t'*}
      COMPREPLY+=("${line#"$lead"}")
    done
  } < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
  if [[ $kind == files ]]; then mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$begun"); fi
}

complete -o filenames -F _vega vega
