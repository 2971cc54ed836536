CREATE TABLE send_email (recipient text);
