format: jb-book
root: index
parts:
  - caption: The paper, tested
    chapters:
      - file: 01_fig01_generalisation
      - file: 02_fig02_more_steps_at_test
      - file: 03_fig03_accuracy_by_planning
      - file: 04_fig04_needed_steps
      - file: 05_fig05_more_memory
      - file: 20_tab01_curriculum
  - caption: Method
    chapters:
      - file: 30_the_dnc
      - file: departures
      - file: 40_speed
  - caption: Manual
    chapters:
      - file: running
      - file: reference
      - file: CHANGELOG
