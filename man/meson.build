scdoc = find_program('scdoc', native: true)

man_pages = []
foreach page : ['jailbox.1', 'jailbox-relay.1', 'jailbox-audit-log.5']
  man_pages += custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
