# usage: zsh -f offers.zsh COMPLETION_FILE LINE
#
# Prints what zsh offers for a line. It completes only at a terminal, so this types into one.
zmodload zsh/zpty
mkdir -p functions
cp $1 functions/_prof
zpty shell TERM=vt100 zsh -f -i
zpty -w shell 'stty cols 200 rows 200; fpath=($PWD/functions $fpath); autoload compinit; compinit -u; LISTMAX=999'
zpty -w shell 'offer() { zle list-choices; zle -R; print FINI""SHED }; zle -N offer; bindkey "^B" offer; print RE""ADY'
zpty -r shell output '*READY*'
zpty -w -n shell "$2"$'\C-B'
zpty -r shell output '*FINISHED*'
zpty -d shell
# Less the padding and escape sequences of the terminal.
print -r -- $output | tr -d '\0' | sed 's/\x1b\[[0-9;?]*[a-zA-Z]/ /g'
