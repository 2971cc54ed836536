DROP TYPE billing.order_state;
