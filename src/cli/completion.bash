complete -o default -o filenames -C 'tensmith complete' tensmith
