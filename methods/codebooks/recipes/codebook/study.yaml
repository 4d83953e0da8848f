study: codebook
title: What do people say about the new street?
description: Experts code a sample with a codebook, a model suggests codes and labels the rest, and its errors are measured.
stages:
  - key: coding
    type: codebook
    title: Code the comments
    # The comments, and the examples in the codebook, are made up.
    items: comments.csv
    show: [text]
    per_item: 3
    sealed: 60
    ask: 40
    blind_share: 0.4
    instructions: |
      Residents were asked what they think of their redesigned high street. Give each comment a code for **every subject** that it raises, whether in praise or complaint. Some raise none.
    codes:
      - key: travel
        label: Getting there
        codable: false
        codes:
          - key: parking
            label: Parking
            definition: Where cars and vans can park or unload, and what it costs.
            use_when: It mentions spaces, car parks, charges, permits, fines or loading.
            not_when: It is about parking a bicycle.
            examples:
              - There is never a free space when I come by car.
              - The car park costs more than my shopping.
          - key: buses
            label: Buses
            definition: Bus services, and the stops and lanes that they use.
            use_when: It mentions routes, timetables, fares, shelters or waiting for a bus.
            not_when: It is about trains or taxis alone.
            examples:
              - My bus is late every morning.
              - The stop is much closer to the surgery now.
          - key: cycling
            label: Cycling
            definition: Riding a bicycle in the street, or sharing it with those who do.
            use_when: It mentions cycle lanes, bike racks, or how cyclists behave.
            not_when: It is about motorbikes or mobility scooters.
            examples:
              - I feel safe on my bike in the new lane.
              - Cyclists ignore the red light.
          - key: access
            label: Disabled access
            definition: How the street works for people with a disability.
            use_when: It mentions a wheelchair, a walking aid, a blue badge, or poor sight or hearing.
            not_when: Something is merely inconvenient for everybody.
            examples:
              - The ramp is too steep for a wheelchair.
              - Being blind, I cannot find the crossing.
      - key: place
        label: Being there
        codable: false
        codes:
          - key: greenery
            label: Trees and plants
            definition: Trees, flowers and grass, their upkeep, and the wildlife that they bring.
            use_when: It mentions planting, felling, watering or shade from trees.
            not_when: It is about the look of the paving or the buildings.
            examples:
              - The new trees soften the whole street.
              - The flowers in the planters have all wilted.
          # These two overlap on purpose. See how often coders confuse them, and try merging them.
          - key: seating
            label: Places to sit
            definition: Benches and other seats, and the use that people make of them.
            use_when: It mentions sitting or resting in the street.
            not_when: It is about seats on a bus or inside a shop.
            examples:
              - There are not enough benches.
              - We sat in the sun for a while.
          - key: lingering
            label: Meeting and lingering
            definition: Spending time in the street, alone or in company.
            use_when: It mentions meeting, chatting, playing or hanging about.
            not_when: People are only passing through, or waiting for a bus.
            examples:
              - There is always somebody to talk to in the square.
              - Young people gather there after school.
      - key: money
        label: Money
        codable: false
        codes:
          - key: trade
            label: Shops and trade
            definition: How shops, cafés and the market are doing, and what they offer.
            use_when: It mentions customers, takings, rents, or businesses that open or close.
            not_when: A shop is named only to say where something is.
            examples:
              - Another shop has closed down.
              - Business at our café has never been better.
          - key: spending
            label: Cost and consultation
            definition: What the council spent on the scheme, and how it decided.
            use_when: It mentions the budget, value for money, or whether residents were heard.
            not_when: It is about what people pay for parking, fares or goods.
            examples:
              - What a waste of taxpayers' money.
              - The council never listened to us.
    # Made-up chances that a simulated coder gives each code. Remove this line for your own study.
    simulation: simulated-codes.csv
