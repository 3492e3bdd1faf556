package views

// The icons, as SVG paths in a square of 24.
const (
	iconArchive   = "M4 5h16v4H4zM5.5 9v10h13V9M10 13h4"
	iconAttach    = "M20 11l-8 8a5 5 0 0 1-7-7l8-8a3.3 3.3 0 0 1 5 4.5l-8 8a1.7 1.7 0 0 1-2.5-2.3l7.5-7.5"
	iconClose     = "M7 7l10 10M17 7L7 17"
	iconFile      = "M6 3.5h8l4.5 4.5v12.5H6zM13.5 3.5v5h5M9 13h6M9 16.5h6"
	iconEngine    = "M4 5h16v6H4zM4 13h16v6H4zM7.5 8h.01M7.5 16h.01"
	iconEye       = "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12M15 12a3 3 0 1 1-6 0 3 3 0 0 1 6 0"
	iconHistory   = "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0"
	iconImport    = "M12 4v11M8 11l4 4 4-4M5 19h14"
	iconInfo      = "M12 11v5M12 8v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0"
	iconLogOut    = "M10 5H5v14h5M10 12h10M16 8l4 4-4 4"
	iconMore      = "M5 12h.01M12 12h.01M19 12h.01"
	iconNew       = "M12 5v14M5 12h14"
	iconProject   = "M3.5 6.5h6l2 2.5h9v9.5h-17z"
	iconSend      = "M12 19V5M6 11l6-6 6 6"
	iconSettings  = "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6"
	iconSidebar   = "M4 7h16M4 12h16M4 17h16"
	iconStop      = "M8 8h8v8H8z"
	iconTemporary = "M7 4h10M7 20h10M8 4c0 8 8 8 8 16M16 4c0 8-8 8-8 16"
)
