down() { down; }
down
