types:
  send_emial.payload: example.com/shop/mail.Payload
  send_email.paylod: example.com/shop/mail.Payload
