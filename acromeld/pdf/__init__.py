"""Reading and writing PDFs. Only this package imports PyMuPDF."""
