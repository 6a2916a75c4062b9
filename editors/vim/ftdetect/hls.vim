autocmd BufNewFile,BufRead *.hls setfiletype hls
