CREATE TABLE other.job (word text NOT NULL);
