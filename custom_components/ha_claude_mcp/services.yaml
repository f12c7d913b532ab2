get_history:
  fields:
    # Text, because an entity picker cannot hold words or selectors.
    entity_id:
      required: true
      example: "kind:temperature & floor:Upstairs"
      selector:
        text:
    view:
      example: summary
      selector:
        select:
          translation_key: history_view
          mode: dropdown
          options: [summary, now, timeline, episodes, unusual, trend]
    start_time:
      example: yesterday
      selector:
        text:
    end_time:
      example: today
      selector:
        text:
    period:
      example: total
      selector:
        select:
          translation_key: history_period
          mode: dropdown
          options: [auto, raw, 5minute, hour, day, week, month, hour_of_day, day_of_week, total]
    filters:
      collapsed: true
      fields:
        state:
          example: "on, unlocked"
          selector:
            text:
        attribute:
          example: hvac_action
          selector:
            text:
        above:
          example: 1000
          selector:
            number:
              mode: box
              step: any
        below:
          example: 20
          selector:
            number:
              mode: box
              step: any
        only_if:
          example: '["kind:window=on"]'
          selector:
            text:
              multiple: true
        between:
          example: "22:00-06:00"
          selector:
            text:
        days:
          example: '["saturday", "sunday"]'
          selector:
            select:
              translation_key: days
              multiple: true
              options: [monday, tuesday, wednesday, thursday, friday, saturday, sunday]
        merge_gap_seconds:
          example: 300
          selector: &seconds
            number:
              min: 0
              max: 2678400
              mode: box
              unit_of_measurement: s
        min_seconds:
          example: 60
          selector: *seconds
    results:
      collapsed: true
      fields:
        compare:
          example: previous
          selector:
            text:
        group_by:
          example: area
          selector:
            select:
              translation_key: history_group
              mode: dropdown
              options: [area, floor, label, all]
        against:
          example: sensor.outdoor_temperature
          selector:
            text:
        sort:
          example: -change
          selector:
            text:
        limit:
          example: 5
          selector:
            number:
              min: 1
              max: 100000
              mode: box
        minimal_response:
          default: true
          selector:
            boolean:
        significant_changes_only:
          selector:
            boolean:
        cursor:
          selector:
            text:
