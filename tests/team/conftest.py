from epsilon_lab.ui.launch import skip_component_scan

# Otherwise every run of a page in this process would pay for it.
skip_component_scan()
