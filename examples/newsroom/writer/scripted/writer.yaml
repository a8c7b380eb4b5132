replies:
  - when: Revise your draft
    turns:
      - text: From 3 May the first ferry leaves the North Quay at 06:15, and one follows every 40 minutes until 22:15.
  - turns:
      - text: The ferry has a new timetable, with earlier and more frequent crossings.
