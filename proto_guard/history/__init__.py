"""What has shipped, and what has happened to each definition since."""
