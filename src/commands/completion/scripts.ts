// The scripts know no command or flag. They ask the program each time, so they stay right after an upgrade.

/** Followed by the words of the line, of which the last is unfinished. */
export const ASK = '__complete';

// Bash splits COMP_WORDS at "=", so the words are taken from the line.
const BASH = `_nco() {
  local line=\${COMP_LINE:0:COMP_POINT} words answer
  read -ra words <<< "$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r answer; do
    case $answer in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${answer%%$'\\t'*}") ;;
    esac
  done <<< "$(nco ${ASK} "\${words[@]:1}" 2>/dev/null)"
}
complete -F _nco nco
`;

const ZSH = `#compdef nco
_nco() {
  local -a answer candidates
  answer=("\${(@f)$(nco ${ASK} "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  candidates=("\${(@)\${(@)answer[1,-2]//:/\\\\:}/$'\\t'/:}")
  compset -P '--[^=]#='
  if [[ $answer[-1] == :0 ]]; then _files; else _describe nco candidates; fi
}
if [[ $funcstack[1] == _nco ]]; then _nco; else compdef _nco nco; fi
`;

const FISH = `function __nco_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$word")
    for answer in (nco ${ASK} $words "$word" 2>/dev/null)
        switch $answer
            case :0
                printf '%s\\n' "$flag"(__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$word"))
            case ':*'
            case '*'
                printf '%s\\n' "$flag$answer"
        end
    end
end
complete -c nco -f -a '(__nco_complete)'
`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };
